"""The evolved detector of each component: a correction to the starting logit, from selected features.

A class has few positives, so one correction is learned for all components together, and each
component then adds a smaller one of its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field, PositiveFloat

from mocodet.baselines.protocol import PART_MAPS
from mocodet.core import hdf5
from mocodet.evolve.bootstrap import BootstrapSettings, bootstrap
from mocodet.evolve.examples import Examples
from mocodet.evolve.selection import Selection
from mocodet.evolve.store import FeatureJob, Store, slices
from mocodet.learners.folds import generator, out_of_fold
from mocodet.learners.linear import Linear, fit_logistic
from mocodet.learners.trees import Trees, TreeSettings
from mocodet.settings import Settings


class ComponentSettings(Settings):
    learner: Literal["trees", "linear"] = "trees"
    trees: TreeSettings = TreeSettings()
    linear_l2: PositiveFloat = 1000
    own_share: float = Field(default=0.2, ge=0, le=1)
    bootstrap: BootstrapSettings = BootstrapSettings()


@dataclass(frozen=True)
class Table:
    """Some columns of the store."""

    columns: np.ndarray
    values: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> Table:
        return Table(self.columns, self.values[rows])

    def take(self, columns: np.ndarray) -> np.ndarray:
        return self.values.take(np.searchsorted(self.columns, columns), axis=1)


@dataclass(frozen=True)
class Correction:
    """Either trees or a linear model."""

    columns: np.ndarray
    trees: Trees | None = None
    linear: Linear | None = None

    def __call__(self, table: Table) -> np.ndarray:
        x = table.take(self.columns)
        return self.trees(x) if self.trees else self.linear(x)[:, 0] if self.linear else np.zeros(len(x))


@dataclass(frozen=True)
class ComponentDetectors:
    pooled: Correction
    own: tuple[Correction, ...]
    parts: tuple[Correction, ...] = ()  # from each part's own context, when the part maps evolve

    def __call__(self, table: Table, component: np.ndarray) -> np.ndarray:
        out = self.pooled(table)
        for c in set(component.tolist()) & set(range(len(self.own))):
            rows = component == c
            out[rows] += self.own[c](table[rows])
        return out

    @cached_property
    def columns(self) -> np.ndarray:
        return np.unique(
            np.concatenate([correction.columns for correction in (self.pooled, *self.own, *self.parts)])
        )


class ComponentsJob(FeatureJob):
    name = "components"

    calibration: Path
    start: Path
    selection: Path
    settings: ComponentSettings
    evolve_parts: bool
    seed: int

    def run(self, out: Path) -> None:
        candidates, store = self.open_store()
        examples, start = hdf5.load(self.calibration, "examples", Examples), hdf5.load(self.start, "score")
        selections = hdf5.load(self.selection, "selections", tuple[Selection, ...])
        parts = store.map_columns(PART_MAPS) if self.evolve_parts else []
        rng = generator(self.seed, "components", self.label)
        detectors = train_components(
            store, examples, candidates.component, start, selections, self.settings, rng, parts
        )
        score, part_changes = evolved_scores(detectors, store, candidates.component, start, examples.fold)
        hdf5.save(out, detectors=detectors, mocos=store.mocos, score=score, part_changes=part_changes)


def train_components(
    store: Store,
    examples: Examples,
    component: np.ndarray,
    start: np.ndarray,
    selections: tuple[Selection, ...],
    settings: ComponentSettings,
    rng: np.random.Generator,
    part_columns: Sequence[np.ndarray] = (),
) -> tuple[ComponentDetectors, ...]:
    """The bootstrapped detectors of each fold, and one for each part whose context `part_columns` gives."""

    def train_fold(fold: int, selection: Selection) -> ComponentDetectors:
        rows = examples.training(fold)
        columns = np.unique(np.concatenate([selection.pooled, *selection.components]))
        table = Table(columns, store.read(rows, columns))
        positive, member, offset = examples.positive[rows], component[rows], start[rows]

        def train(cache: np.ndarray) -> ComponentDetectors:
            pooled = _fit(table[cache], selection.pooled, positive[cache], offset[cache], settings, 1, rng)
            own = []
            for c, chosen in enumerate(selection.components):
                mine = cache[member[cache] == c]
                corrected = offset[mine] + pooled(table[mine])
                own.append(
                    _fit(table[mine], chosen, positive[mine], corrected, settings, settings.own_share, rng)
                )
            parts = [
                _fit(
                    table[cache],
                    np.intersect1d(columns, chosen),
                    positive[cache],
                    offset[cache],
                    settings,
                    settings.own_share,
                    rng,
                )
                for chosen in part_columns
            ]
            return ComponentDetectors(pooled, tuple(own), tuple(parts))

        return bootstrap(
            train, lambda model: offset + model(table, member), positive, offset, settings.bootstrap
        )

    return tuple(train_fold(fold, selection) for fold, selection in enumerate(selections))


def evolved_scores(
    detectors: tuple[ComponentDetectors, ...],
    store: Store,
    component: np.ndarray,
    start: np.ndarray,
    fold: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Out of fold: every candidate's logit `start`, corrected; and the change of each evolving part."""
    columns = np.flatnonzero(np.bincount(np.concatenate([detector.columns for detector in detectors])))

    def correct(rows: np.ndarray) -> np.ndarray:
        table, member = Table(columns, store.read(rows, columns)), component[rows]

        def predict(detector: ComponentDetectors, own: np.ndarray) -> np.ndarray:
            mine = table[own]
            return np.column_stack([detector(mine, member[own]), *(part(mine) for part in detector.parts)])

        return out_of_fold(detectors, fold[rows], predict)

    changes = np.concatenate([correct(rows) for rows in slices(store.length)])
    return start + changes[:, 0], changes[:, 1:]


def _fit(
    table: Table,
    columns: np.ndarray,
    positive: np.ndarray,
    offset: np.ndarray,
    settings: ComponentSettings,
    share: float,
    rng: np.random.Generator,
) -> Correction:
    """`share` scales the capacity: the number of trees, or the inverse of the linear model's penalty."""
    x = table.take(columns)
    if settings.learner == "linear":
        return Correction(
            columns, linear=fit_logistic(x, positive, settings.linear_l2 / max(share, 1e-9), offset=offset)
        )

    from mocodet.learners.boosting import Booster

    scaled = settings.trees.model_copy(update={"rounds": round(share * settings.trees.rounds)})
    return Correction(columns, trees=Booster(x, positive).fit(np.arange(len(x)), offset, scaled, rng)[0])
