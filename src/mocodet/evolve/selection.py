"""Feature selection by boosting (section 3.1)."""

import logging
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from pydantic import PositiveInt

from mocodet.core import hdf5
from mocodet.evolve.examples import Examples, hardest
from mocodet.evolve.store import FeatureJob, Store
from mocodet.learners.folds import generator
from mocodet.learners.linear import sigmoid
from mocodet.learners.trees import TreeSettings
from mocodet.settings import Settings

log = logging.getLogger(__name__)


class SelectionSettings(Settings):
    screened: PositiveInt = 500
    features: PositiveInt = 192
    positives: PositiveInt = 3000
    negatives: PositiveInt = 3000
    trees: TreeSettings = TreeSettings(rounds=40, rate=0.1, feature_fraction=0.15)


@dataclass(frozen=True)
class Selection:
    """The store's columns that one fold's detectors use."""

    pooled: np.ndarray
    components: tuple[np.ndarray, ...]


class SelectionJob(FeatureJob):
    name = "selection"

    calibration: Path
    start: Path
    settings: SelectionSettings
    iteration: int
    folds: int
    seed: int

    def run(self, out: Path) -> None:
        candidates, store = self.open_store()
        examples, start = hdf5.load(self.calibration, "examples", Examples), hdf5.load(self.start, "score")
        shape = self.folds, int(candidates.component.max(initial=0)) + 1
        rng = generator(self.seed, "selection", self.label, self.iteration)
        selections = select_features(store, examples, candidates.component, start, self.settings, shape, rng)
        hdf5.save(out, selections=selections, origins=store.origins([own.pooled for own in selections]))


def select_features(
    store: Store,
    examples: Examples,
    component: np.ndarray,
    start: np.ndarray,
    settings: SelectionSettings,
    shape: tuple[int, int],
    rng: np.random.Generator,
) -> tuple[Selection, ...]:
    """For each of `shape` = (folds, components), the features that best correct the logits `start`.

    Trees are grown on all components together, then further on each alone. Features rank by their gain.
    """
    from mocodet.learners.boosting import Booster

    negatives = hardest(np.flatnonzero(examples.negative), start, settings.negatives)
    rows = np.union1d(examples.best_placed(settings.positives), negatives)
    x = store.read(rows, np.arange(store.width))
    examples, component, start = examples[rows], component[rows], start[rows]
    own_trees = settings.trees.model_copy(update={"rounds": settings.trees.rounds // 3})
    selections = []
    for fold in range(shape[0]):
        training = examples.training(fold)
        positive, offset, member = examples.positive[training], start[training], component[training]
        columns = _screen(x, training, positive - sigmoid(offset), store.starts, settings.screened)
        screened = x.take(columns, axis=1)[training]
        booster = Booster(screened, positive)
        trees, gain = booster.fit(np.arange(len(training)), offset, settings.trees, rng)
        corrected = offset + trees(screened)
        members = [np.flatnonzero(member == c) for c in range(shape[1])]
        gains = [booster.fit(own, corrected[own], own_trees, rng)[1] for own in members]
        totals = gain + sum(gains), *(gain / shape[1] + own for own in gains)
        pooled, *own = (columns[_best(total, settings.features)] for total in totals)
        log.info("fold %d: %d features selected", fold, len(pooled))
        selections.append(Selection(pooled, tuple(own)))
    return tuple(selections)


def _screen(
    x: np.ndarray, rows: np.ndarray, residuals: np.ndarray, blocks: np.ndarray, count: int
) -> np.ndarray:
    """Of each block, the `count` columns that correlate most with the residuals of `rows`.

    Binning 10,000 columns would take LightGBM far longer than boosting on the useful ones.
    """
    weights = np.zeros((2, len(x)), np.float32)
    weights[:, rows] = np.ones(len(rows)), residuals - residuals.sum() / max(len(rows), 1)
    sums, products = weights @ x
    scatter = np.einsum("n,nd,nd->d", weights[0], x, x) - sums**2 / max(len(rows), 1)
    strength = products**2 / np.maximum(scatter, 1e-3)
    return np.concatenate(
        [a + np.sort(np.argsort(-strength[a:b], kind="stable")[:count]) for a, b in pairwise(blocks)]
    )


def _best(gain: np.ndarray, count: int) -> np.ndarray:
    """Features without gain are left out, but for the first of them when there is no other."""
    return np.sort(np.argsort(-gain, kind="stable")[: np.clip(np.count_nonzero(gain), 1, count)])
