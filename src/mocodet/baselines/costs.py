"""The work that a baseline is given, and what it expects that to cost."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class Workload(NamedTuple):
    training: np.ndarray  # each image's or tile's working height and width
    test: np.ndarray
    objects: np.ndarray  # how many each class has to learn from
    cores: int

    @property
    def megapixels(self) -> float:
        """Of all images."""
        return float(self.training.prod(axis=1).sum() + self.test.prod(axis=1).sum()) / 1e6

    @property
    def turns(self) -> int:
        """How many classes a core takes, one after another."""
        return math.ceil(len(self.objects) / self.cores)


@dataclass(frozen=True)
class Cost:
    seconds: dict[str, float]  # of wall time, by rule
    memory: float  # bytes at the peak
    disk: float  # likewise

    @property
    def minutes(self) -> int:
        return math.ceil(sum(self.seconds.values()) / 60)
