import logging
import re
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from synthetic import examples_of

from mocodet.core.rows import Detections, Truth
from mocodet.evolve.bootstrap import BootstrapSettings, bootstrap
from mocodet.evolve.components import ComponentSettings, evolved_scores, train_components
from mocodet.evolve.decision import PLAIN, EvolutionSettings, decide
from mocodet.evolve.examples import ExampleSettings, label_examples
from mocodet.evolve.fusion import FusionSettings, fusion_features, latent_choices, train_fusion
from mocodet.evolve.selection import SelectionSettings, select_features
from mocodet.evolve.store import Block, Store
from mocodet.learners.folds import UNSEEN
from mocodet.learners.trees import TreeSettings

SELECTION = SelectionSettings(features=4, trees=TreeSettings(rounds=12, feature_fraction=1))


def evolve(x, examples, component, learner="trees"):
    rng, store, start = np.random.default_rng(0), Store([Block("x", x)]), np.zeros(len(x))
    selections = select_features(store, examples, component, start, SELECTION, (3, 2), rng)
    settings = ComponentSettings(
        learner=learner, linear_l2=10, trees=TreeSettings(rounds=30, feature_fraction=1)
    )
    detectors = train_components(store, examples, component, start, selections, settings, rng)
    return selections, evolved_scores(detectors, store, component, start, examples.fold)[0]


@pytest.fixture
def problem():
    """Component 0's objects show in column 7, and component 1's in column 20."""
    rng = np.random.default_rng(0)
    x, component = rng.normal(size=(1500, 30)), rng.integers(0, 2, 1500)
    return x, examples_of(np.where(component, x[:, 20], x[:, 7]) > 0.5), component


@pytest.mark.parametrize("learner", ["trees", "linear"])
def test_each_component_finds_its_feature(problem, learner):
    selections, scores = evolve(*problem, learner)
    assert all(7 in fold.components[0] and 20 in fold.components[1] for fold in selections)
    assert roc_auc_score(problem[1].positive, scores) > 0.85


def test_a_fold_s_scores_do_not_depend_on_its_labels(problem):
    x, examples, component = problem
    own = examples.fold == 1
    before, after = (evolve(x, e, component)[1] for e in (examples, examples_of(examples.positive ^ own)))
    np.testing.assert_array_equal(before[own], after[own])
    assert (before[~own] != after[~own]).any()


def test_a_class_without_examples_keeps_its_scores(problem):
    x, examples, component = problem
    assert not evolve(x, replace(examples, positive=examples.positive & False), component)[1].any()
    assert evolve(x[:0], examples[:0], component[:0])[1].shape == (0,)


def test_bootstrapping_adds_the_negatives_that_the_model_gets_wrong(caplog):
    caplog.set_level(logging.INFO)
    positive, start, mistakes = np.arange(10) == 0, -np.arange(10.0), np.isin(np.arange(10), [1, 8, 9])
    settings = BootstrapSettings(rounds=5, negatives=3)
    cache = bootstrap(lambda rows: rows, lambda _: mistakes.astype(float), positive, start, settings)
    assert cache.tolist() == [0, 1, 2, 3, 8, 9]
    assert re.findall(r"(\d+) hard negatives added", caplog.text) == ["2", "0"]


def test_fusion_moves_latent_choices_to_the_component_that_it_trusts(caplog):
    """Each object has a candidate of either component. Component 1's evolved score is noise."""
    caplog.set_level(logging.INFO)
    rng, rows = np.random.default_rng(0), np.arange(6000)
    positive, component = rows < 600, rows % 2
    evolved = rng.normal(size=6000) + 4 * (positive & (component == 0))
    x = fusion_features(evolved, rng.normal(size=6000), component, 2)
    examples = examples_of(positive, nearest=rows // 2)
    scores = train_fusion(x, examples, FusionSettings(c=1, bootstrap=BootstrapSettings(negatives=300)))(x)[
        :, 0
    ]
    before, after = (component[latent_choices(examples, s)].mean() for s in (x[:, 1], scores))
    assert before > 0.4 > 0.1 > after
    assert int(re.search(r"(\d+) of 300 latent choices changed", caplog.text)[1]) > 100
    assert int(re.search(r"(\d+) hard negatives added", caplog.text)[1]) > 0


def test_examples_spare_difficult_boxes_crowds_and_unseen_images():
    boxes = np.array([[0, 0, 10, 10], [20, 0, 30, 10], [40, 0, 90, 50]], float)
    truth = Truth(np.zeros(3, int), boxes, np.array([0, 1, 0], bool), np.array([0, 0, 1], bool))
    found = np.array(
        [[0, 0, 10, 9], [0, 0, 10, 4.5], [0, 0, 10, 1], boxes[1], [50, 5, 55, 9], boxes[0], boxes[0]]
    )
    candidates = Detections(np.array([0, 0, 0, 0, 0, 1, 2]), np.zeros(7), found)
    examples = label_examples(candidates, truth, np.array([0, 1, UNSEEN]), ExampleSettings(negative=0.4))
    assert (examples.positive.astype(int) - examples.negative).tolist() == [1, 0, -1, 0, 0, -1, 0]


@pytest.mark.parametrize(
    ("deltas", "settings", "go_on", "kept"),
    [
        ([30, 30.3], {}, True, 1),
        ([30, 31, 31.1], {}, False, 2),
        ([30, 31, 30.5], {}, False, 1),
        ([30, 29], {"min_iterations": 2}, True, 0),
        ([30, 30.25], {"xi": 0.25}, False, 1),
        ([1, 2, 3, 4, 5, 6, 7], {}, False, 6),
    ],
)
def test_the_checkpoint(deltas, settings, go_on, kept):
    decision = decide(deltas, EvolutionSettings(**settings))
    assert (decision.go_on, decision.kept) == (go_on, kept)


def test_only_the_best_of_several_windows_on_an_object_counts_as_memorised():
    examples = examples_of(np.array([1, 1, 1, 1, 0], bool), nearest=np.array([0, 1, 0, 0, 1]))
    assert examples.memorised(np.array([1, 9, 3, 2, 5])).tolist() == [False, False, True, False, False]


@pytest.mark.parametrize(("deltas", "kept"), [([49], PLAIN), ([49, 50], PLAIN), ([49, 51], 1), ([52], 0)])
def test_what_does_not_beat_the_plain_candidates_is_dropped(deltas, kept):
    assert decide(deltas, EvolutionSettings(), plain=50).kept == kept
