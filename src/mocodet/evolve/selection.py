"""Feature selection by boosting (section 3.1)."""

import logging
from dataclasses import dataclass

import numpy as np

from mocodet.evolve.examples import Examples, sample
from mocodet.evolve.store import Store
from mocodet.learn.folds import training_rows
from mocodet.settings import SelectionSettings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Selection:
    """The store's columns that one fold's detectors use."""

    pooled: np.ndarray
    components: tuple[np.ndarray, ...]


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
    from mocodet.learn.boosting import Booster

    rows = sample(examples, start, settings.positives, settings.negatives)
    x, examples, component, start = (
        store.read(rows, np.arange(store.width)),
        examples[rows],
        component[rows],
        start[rows],
    )
    booster = Booster(x, examples.positive)
    own_trees = settings.trees.model_copy(update={"rounds": settings.trees.rounds // 3})
    selections = []
    for fold in range(shape[0]):
        training = training_rows(examples.fold, fold)
        trees, gain = booster.fit(np.flatnonzero(training), start[training], settings.trees, rng)
        corrected = start + trees(x)
        members = [np.flatnonzero(training & (component == c)) for c in range(shape[1])]
        gains = [booster.fit(own, corrected[own], own_trees, rng)[1] for own in members]
        best = [
            _best(total, settings.features)
            for total in (gain + sum(gains), *(gain / shape[1] + own for own in gains))
        ]
        log.info("fold %d: features selected from each block: %s", fold, store.count_by_block(best[0]))
        selections.append(Selection(best[0], tuple(best[1:])))
    return tuple(selections)


def _best(gain: np.ndarray, count: int) -> np.ndarray:
    """Features without gain are left out, but for the first of them when there is no other."""
    return np.sort(np.argsort(-gain, kind="stable")[: np.clip(np.count_nonzero(gain), 1, count)])
