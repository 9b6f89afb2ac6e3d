"""Tables whose columns are arrays of any shape."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np


@dataclass(frozen=True)
class Rows:
    """A dataclass of arrays that have the same length."""

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def concatenate(cls, tables: Iterable[Self]) -> Self:
        columns = zip(
            *([getattr(table, field.name) for field in fields(cls)] for table in tables), strict=True
        )
        return cls(*map(np.concatenate, columns))


@dataclass(frozen=True)
class Detections(Rows):
    """Scored boxes of one class. Images are numbered; boxes are 0-based xmin, ymin, xmax, ymax."""

    image: np.ndarray
    score: np.ndarray
    box: np.ndarray


Found = Mapping[str, Detections]  # by label


@dataclass(frozen=True)
class Candidates(Detections):
    """The baseline's loosely suppressed windows, which later stages rescore. Sorted by image, best first."""

    component: np.ndarray  # a mirror pair counts as one
    mirrored: np.ndarray
    cell: np.ndarray  # (n, 3): level, row and column of the window's centre in the response maps
    extent: np.ndarray  # (n, 2): the window's rows and columns
    features: np.ndarray  # what the baseline knows of the window


@dataclass(frozen=True)
class Truth(Rows):
    """The labelled boxes of one class, sorted by image."""

    image: np.ndarray
    box: np.ndarray
    difficult: np.ndarray
    ignore: np.ndarray

    @property
    def counts(self) -> np.ndarray:
        """Whether each box is one that a detector must find."""
        return ~(self.difficult | self.ignore)


def runs(column: np.ndarray) -> list[tuple[int, slice]]:
    """Each value of a sorted column, such as `image`, with its rows."""
    names, starts = np.unique(column, return_index=True)
    bounds = [*starts.tolist(), len(column)]
    return [(int(name), slice(*bounds[k : k + 2])) for k, name in enumerate(names)]


def same_image(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All pairs of rows that hold the same image number, ascending. `right` is sorted."""
    first, last = (np.searchsorted(right, left, side) for side in ("left", "right"))
    rows = np.repeat(np.arange(len(left)), last - first)
    return rows, np.arange(len(rows)) + (last - np.cumsum(last - first))[rows]
