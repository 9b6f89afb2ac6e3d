"""What a baseline is to a detector: it turns an image into candidates, and perhaps response maps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np

from mocodet.core import hdf5
from mocodet.core.errors import InputError
from mocodet.core.grids import Grid
from mocodet.core.rows import Candidates, Detections
from mocodet.features.working_size import Picture, WorkingSize
from mocodet.settings import ScanSettings

FINAL_MAP, PART_MAPS = "final map", "part maps"  # the maps that a baseline may have of its own


class Evidence(Protocol):
    """What a baseline finds of one class in one image. Boxes are in the original image's pixels."""

    @property
    def candidates(self) -> Candidates: ...

    @property
    def grid(self) -> Grid: ...

    @property
    def detections(self) -> Detections:
        """The baseline's own output."""

    def map(self, name: str) -> np.ndarray:
        """FINAL_MAP as a flat map on the grid, or PART_MAPS around each candidate, as grey values."""


@dataclass(frozen=True)
class Boxes:
    """The evidence of a baseline that has scored boxes and no maps."""

    candidates: Candidates
    grid: Grid
    detections: Detections

    @classmethod
    def of(cls, found: Detections, size: Sequence[int]) -> Boxes:
        """One class's boxes in an image of this height and width, on the grid of a pyramid they never had."""
        height, width = size
        zoom, count = _CELLS / max(size), len(found)
        grid = Grid(np.array(size) * zoom, _PITCH)
        sides = (found.box[:, 2:] - found.box[:, :2]).clip(min=1)
        area_and_aspect = np.log(sides / (width, height)) @ [[1, 1], [1, -1]]
        place = found.box / (width, height, width, height)
        cell, extent = grid.locate(found.box * zoom)
        candidates = Candidates(
            found.image,
            found.score,
            found.box,
            component=np.zeros(count, np.int8),
            mirrored=np.zeros(count, bool),
            cell=cell,
            extent=extent,
            features=np.column_stack([found.score, area_and_aspect, place]).astype(np.float32),
        )
        return cls(candidates, grid, found)

    def map(self, name: str) -> np.ndarray:
        raise KeyError(name)


_PITCH = 2 ** (np.arange(50) / 10)  # of each level, in units of the finest
_CELLS = 200  # along an image's longer side, on the finest level


class Baseline(Protocol):
    """A frozen dataclass, which `detector.h5` stores field by field. It needs `labels` and `evidence`."""

    @property
    def labels(self) -> list[str]: ...

    def evidence(self, picture: Picture, settings: ScanSettings) -> Iterator[Evidence]:
        """For each of `labels` in turn."""

    @classmethod
    def from_files(cls, files: Sequence[Path], labels: Sequence[str], fold: int) -> Self:
        """From the files that its source planned. For a `fold`, as it was fitted without that fold."""
        return hdf5.load(files[0], "baseline", cls).only(labels)

    @property
    def maps(self) -> set[str]:
        """Those that its evidence has after an exact scan."""
        return set()

    @property
    def fast_maps(self) -> set[str]:
        """Those that it has after a fast scan too."""
        return set()

    def detect(
        self, picture: Picture, settings: ScanSettings, threshold: float | None
    ) -> Iterator[Detections]:
        """Its own detections of each class, above `threshold` if there is one."""
        for evidence in self.evidence(picture, settings):
            found = evidence.detections
            yield found if threshold is None else found[found.score > threshold]

    def only(self, labels: Sequence[str]) -> Self:
        """Itself without the other classes, if that saves work."""
        return self

    def memory(self, size: np.ndarray, working: np.ndarray) -> int:
        """The bytes for an image of this size, whose largest tile has this working size."""
        return basic_memory(size)

    def summary(self, working: WorkingSize) -> dict[str, dict[str, Any]]:
        """What `mocodet info` says of each class."""
        return {label: {} for label in self.labels}

    def facts(self) -> dict[str, Any]:
        """What `mocodet info` says of all of it."""
        return {}

    def exported(self, working: WorkingSize) -> bytes:
        """An ONNX file from an image to its boxes, scores and labels."""
        raise InputError("only a dense baseline can be exported; train one with --learned")

    def pictures(self) -> Iterator[tuple[str, list[np.ndarray]]]:
        """For the report: classes, and uint8 pictures of what it looks for in each."""
        return iter(())


def basic_memory(size: np.ndarray) -> int:
    """The bytes of a process that has loaded the libraries and decodes an image of this height and width."""
    return int(500_000_000 + 10 * size.prod())
