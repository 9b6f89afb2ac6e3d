"""The one place that decides which baseline a run has."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from mocodet.baselines.kinds import BASELINES
from mocodet.baselines.source import GivenSource, Source
from mocodet.chain import Chain
from mocodet.core.errors import InputError
from mocodet.data.dataset import Dataset
from mocodet.detector import Detector
from mocodet.features.working_size import WorkingSize
from mocodet.jobs.cache import copy_model
from mocodet.jobs.planner import Planner
from mocodet.jobs.run import RunSettings


def source_of(run: RunSettings) -> Source:
    """A `baseline.source` that no kind knows is a file."""
    for kind in BASELINES.values():
        if source := kind.of(run):
            return source
    return StoredSource(run.baseline.all_classes, Path(run.baseline.source))


@dataclass(frozen=True)
class StoredSource(GivenSource):
    """The baseline in a model file, of whatever kind."""

    file: Path

    @cached_property
    def _chain(self) -> Chain:
        return Detector.open(self.file).chains[0]

    def kind(self) -> str:
        return self._chain.kind

    def fit(self, plan: Planner) -> list[Path]:
        return [copy_model(self.file)]

    def scanned_labels(self, training: Dataset, classes: tuple[str, ...] | None) -> list[str]:
        labels = [label for label in super().scanned_labels(training, classes) if label in self._chain.labels]
        if not labels or set(classes or ()) - set(labels):
            has, wanted = ", ".join(self._chain.labels), ", ".join(classes or training.labels)
            raise InputError(f"{self.file}: detects {has}, but the run is for {wanted}")
        return labels

    def working_size(self, training: Dataset, labels: list[str]) -> WorkingSize:
        return self._chain.working

    def own_maps(self, labels: list[str]) -> set[str]:
        return self._chain.baseline.only(labels).maps

    def memory(self, labels: list[str], size: np.ndarray, working: np.ndarray) -> int:
        return self._chain.baseline.only(labels).memory(size, working)
