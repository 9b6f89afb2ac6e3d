import numpy as np
import pytest
from synthetic import candidates_at, examples_of

from mocodet.core.rows import Detections, Truth
from mocodet.evolve.store import Block, Store
from mocodet.jobs.annotations import Images
from mocodet.learners.folds import UNSEEN
from mocodet.learners.linear import sigmoid
from mocodet.metrics.rows import class_figures
from mocodet.stages.class_context import ClassContext
from mocodet.stages.probability import Probability, best_threshold
from mocodet.stages.refinement import RefinementSettings, refine, train_refinement
from mocodet.stages.suppression import Rule, SuppressionSettings, choose_rule
from mocodet.stages.topic_context import TopicContext, TopicContextSettings

IMAGES = 600
FOLD = np.where(np.arange(IMAGES) < 450, np.arange(IMAGES) % 3, UNSEEN)
SIZES = np.full((IMAGES, 2), 100)
BOXES = np.tile([20.0, 20, 60, 60], (IMAGES, 1))


def truth_of(boxes, images):
    return Truth(images, boxes[images], *np.zeros((2, len(images)), bool))


def by_class(found, training):
    images = Images(np.arange(IMAGES), SIZES, FOLD)
    return ClassContext.fit(found, training, images, 3, l2=30).rescore(found, SIZES, FOLD)


def by_topic(found, training):
    stage = TopicContext.fit(
        found, training, FOLD, 3, TopicContextSettings(topics=2), np.random.default_rng(0)
    )
    return stage.rescore(found, SIZES, FOLD)


@pytest.mark.parametrize("rescore", [by_class, by_topic])
def test_a_strong_class_lifts_the_weak_one_that_it_comes_with(rescore):
    rng = np.random.default_rng(0)
    street = rng.random(IMAGES) < 0.5
    classes = {"car": (street, 6), "sign": (street, 0.5), "sofa": (~street, 6), "lamp": (~street, 0.5)}
    found = {
        k: Detections(np.arange(IMAGES), rng.normal(d * (there - 0.5)), BOXES)
        for k, (there, d) in classes.items()
    }
    training, test = (
        {label: truth_of(BOXES, np.flatnonzero(there & side)) for label, (there, _) in classes.items()}
        for side in (FOLD != UNSEEN, FOLD == UNSEEN)
    )
    before, after = (
        class_figures(d, test, FOLD == UNSEEN, "voc12") for d in (found, rescore(found, training))
    )
    assert after["sign"] > before["sign"] + 20
    assert after["car"] > 99


@pytest.mark.parametrize("rescore", [by_class, by_topic])
def test_context_does_not_lift_an_empty_image_s_best_box_though_no_training_image_was_empty(rescore):
    """Each image has three boxes. In a training image the best one, wherever it lies, is the object."""
    rng = np.random.default_rng(0)
    left = rng.permuted(np.tile([0.0, 35, 70], (IMAGES, 1)), axis=1).ravel()
    boxes = np.column_stack([left, 0 * left, left + 30, 0 * left + 30])
    scores = -np.sort(rng.normal(2, 0.7, (IMAGES, 3)), axis=1)
    training = np.flatnonzero(FOLD != UNSEEN)
    scores[training, 0] += rng.uniform(0, 5, len(training))
    truth = Truth(training, boxes[3 * training], *np.zeros((2, len(training)), bool))
    found = {"hole": Detections(np.arange(IMAGES).repeat(3), scores.ravel(), boxes)}
    after = rescore(found, {"hole": truth})["hole"].score.reshape(-1, 3)
    assert sigmoid(after[FOLD == UNSEEN, 0]).mean() < 1.2 * sigmoid(scores[FOLD == UNSEEN, 0]).mean()


def test_context_does_not_take_the_absence_of_a_rival_that_was_always_there_for_proof():
    rng = np.random.default_rng(0)
    is_cow = rng.random(IMAGES) < 0.5
    found, truths = {}, {}
    for label, there in {"cow": is_cow, "horse": ~is_cow}.items():
        scores = rng.normal(there - 0.5, 0.6 if label == "cow" else 0.2)
        found[label] = Detections(np.arange(IMAGES), np.where(FOLD == UNSEEN, -3, scores), BOXES)
        truths[label] = truth_of(BOXES, np.flatnonzero(there & (FOLD != UNSEEN)))
    assert by_class(found, truths)["cow"].score[FOLD == UNSEEN].max() <= -2


def test_refinement_learns_one_shift_for_both_sides_of_a_mirror_pair():
    rng = np.random.default_rng(0)
    nose, mirrored = rng.uniform(-8, 8, IMAGES), rng.random(IMAGES) < 0.5
    true = BOXES + nose[:, None] * np.where(mirrored[:, None], [-1, 0, 0, 0], [0, 0, 1, 0])
    candidates = candidates_at(np.zeros((IMAGES, 3)), image=np.arange(IMAGES), box=BOXES, mirrored=mirrored)
    store, examples = Store([Block("nose", nose[:, None])]), examples_of(np.ones(IMAGES, bool))
    truth, settings = truth_of(true, np.arange(IMAGES)), RefinementSettings(l2=0.01)
    models = train_refinement(store, candidates, candidates.score, examples, truth, 3, settings)
    np.testing.assert_allclose(refine(models, store, candidates, FOLD, SIZES), true, atol=0.01)


def test_voting_moves_a_survivor_towards_the_boxes_that_it_suppressed():
    boxes = np.array([[0, 0, 10, 10], [3, 0, 13, 10], [50, 0, 60, 10], [3, 0, 13, 10.0]])
    found = Detections(np.array([0, 0, 0, 1]), np.array([0, -1.5 * np.log(2), -1, 5]), boxes)
    np.testing.assert_allclose(Rule().apply(found).box, [[1, 0, 11, 10], *boxes[2:]])
    np.testing.assert_array_equal(Rule(voting=None).apply(found).box, boxes[[0, 2, 3]])


def chosen(objects, extras, settings=None):
    """Each image has these objects, a candidate on each, and `extras` that score a little less."""
    boxes, images = np.array(objects + extras, float), np.arange(IMAGES)
    scores = np.tile(-0.1 * np.arange(len(boxes)), IMAGES) + np.random.default_rng(0).normal(
        size=IMAGES
    ).repeat(len(boxes))
    found = Detections(images.repeat(len(boxes)), scores, np.tile(boxes, (IMAGES, 1)))
    flags = np.zeros((2, IMAGES * len(objects)), bool)
    truth = Truth(images.repeat(len(objects)), np.tile(np.array(objects, float), (IMAGES, 1)), *flags)
    rule = choose_rule(found, truth, FOLD != UNSEEN, settings or SuppressionSettings(), "voc07")
    return rule, class_figures({"": rule.apply(found)}, {"": truth}, FOLD == UNSEEN, "voc12")[""]


def test_objects_that_overlap_are_both_kept_unless_the_config_forbids_it():
    pair = [[0, 0, 30, 30], [10, 0, 40, 30]]  # an IoU of 0.5
    assert chosen(pair, [])[1] == 100
    assert chosen(pair, [], SuppressionSettings(overlap=0.3))[1] == 50


def test_voting_is_narrowed_where_it_drags_boxes_off_their_objects():
    assert chosen([[0, 0, 40, 40]], 30 * [[0, 0, 40, 96]], SuppressionSettings(voting=0.4))[1] == 0
    assert chosen([[0, 0, 40, 40]], 30 * [[0, 0, 40, 96]])[1] == 100


def test_without_a_clear_gain_the_usual_rule_stays():
    assert chosen([[0, 0, 40, 40]], [[2, 0, 42, 40]])[0] == Rule()


def test_final_scores_say_how_often_a_detection_is_right():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, IMAGES)
    real = rng.random(IMAGES) < sigmoid(logits)
    found = {"cat": Detections(np.arange(IMAGES), 3 * logits + 4, BOXES)}
    stage = Probability.fit(found, {"cat": truth_of(BOXES, np.flatnonzero(real & (FOLD != UNSEEN)))}, FOLD, 3)
    np.testing.assert_allclose(
        sigmoid(stage.rescore(found, SIZES, FOLD)["cat"].score)[450:], sigmoid(logits)[450:], atol=0.08
    )


@pytest.mark.parametrize("rarity", [0, 3])
def test_the_stored_threshold_is_nearly_the_best_one_for_new_images(rarity):
    rng, images = np.random.default_rng(0), np.arange(20_000)
    logits, fold = rng.normal(-rarity, 1.5, len(images)), np.where(images % 2, UNSEEN, images % 3)
    real, boxes = rng.random(len(images)) < sigmoid(logits), np.tile(BOXES[0], (len(images), 1))
    found = {"cat": Detections(images, logits, boxes)}
    stage = Probability.fit(found, {"cat": truth_of(boxes, images[real & (fold != UNSEEN)])}, fold, 3)
    scores, real = sigmoid(stage.rescore(found, None, fold)["cat"].score)[1::2], real[1::2]

    def f1(threshold):
        return 2 * real[scores > threshold].sum() / ((scores > threshold).sum() + real.sum())

    assert f1(stage.thresholds["cat"]) > max(map(f1, np.arange(0.01, 1, 0.01))) - 0.01 > f1(0.5)


def test_where_any_threshold_is_perfect_it_is_a_half():
    images = np.arange(IMAGES)
    found = Detections(images, np.where(images < 12, 30.0, -9), BOXES)
    assert best_threshold(found, truth_of(BOXES, images[:12])) == 0.5
