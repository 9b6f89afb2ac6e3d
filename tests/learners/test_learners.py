import lightgbm
import numpy as np
from sklearn.linear_model import LogisticRegression

from mocodet.learners.folds import UNSEEN, apply_linear, assign_folds, out_of_fold, recentred
from mocodet.learners.linear import Linear, fit_logistic, fit_ridge, sigmoid
from mocodet.learners.trees import Trees


def problem():
    rng = np.random.default_rng(0)
    x = rng.normal(2, 1, (600, 5)).astype(np.float32)
    return x, rng.random(600) < sigmoid(2 * x[:, 0] - x[:, 1] * x[:, 2])


def test_tree_arrays_predict_as_lightgbm_does():
    x, y = problem()
    parameters = {"objective": "binary", "max_depth": 4, "num_leaves": 7, "verbosity": -1, "num_threads": 1}
    booster = lightgbm.train(parameters, lightgbm.Dataset(x, y), 20)
    trees = Trees.from_lightgbm([tree["tree_structure"] for tree in booster.dump_model()["tree_info"]], 4)
    np.testing.assert_allclose(trees(x), booster.predict(x, raw_score=True), atol=1e-9)


def test_logistic_regression_agrees_with_scikit_learn_and_respects_an_offset():
    x, y = problem()
    expected = LogisticRegression(alpha=10, tol=1e-8).fit(x, y).decision_function(x)
    np.testing.assert_allclose(fit_logistic(x, y, 10, scale=1)(x)[:, 0], expected, atol=0.01)
    shifted = fit_logistic(x, y, 1e-6, offset=3.0 * x[:, 3]).weights - fit_logistic(x, y, 1e-6).weights
    np.testing.assert_allclose(shifted, [[0, 0, 0, -3, 0]], atol=0.02)


def test_linear_models_stay_finite_on_next_to_no_data():
    x, y = problem()
    for rows in (0, 1, 2):
        assert np.isfinite(fit_logistic(x[:rows], y[:rows], 1)(x)).all()
        assert np.isfinite(fit_ridge(x[:rows], x[:rows, :4], 1)(x)).all()


def test_a_training_row_is_scored_by_its_own_fold_alone():
    scores = out_of_fold(
        [1, 10, 100], np.array([2, UNSEEN, 0]), lambda model, rows: np.full(len(rows), model)
    )
    assert scores.tolist() == [100, 37, 1]


def test_a_group_stays_in_one_fold():
    folds = assign_folds(np.tile(np.arange(30), 2), 3, seed=0)
    assert (folds[:30] == folds[30:]).all()
    assert set(folds) == {0, 1, 2}


def test_added_images_move_no_other_to_another_fold():
    names = np.array([f"{number:04}" for number in range(1020)])
    before, after = assign_folds(names[20:], 3, seed=0), assign_folds(names, 3, seed=0)
    assert (before == after[20:]).all()
    np.testing.assert_allclose(np.bincount(after), 340, rtol=0.1)
    assert (assign_folds(names, 3, seed=1) != after).mean() > 0.5


def test_recentring_removes_each_fold_s_offset():
    rng = np.random.default_rng(0)
    logits, fold = rng.normal(0, 2, 9000), np.arange(9000) % 3
    positive, x = rng.random(9000) < sigmoid(logits), (logits + np.array([2, 0, -2])[fold])[:, None]
    models = [Linear(np.ones((1, 1), np.float32), np.zeros(1))] * 3
    np.testing.assert_allclose(
        apply_linear(recentred(models, x, positive, fold), x, fold)[:, 0], logits, atol=0.15
    )
