"""The dense baseline in use: from an image's cells to each class's candidates and response map."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mocodet.baselines.dense.cells import CELL, PITCHES, cells_of, grid_of, resized
from mocodet.baselines.protocol import FINAL_MAP, Baseline, basic_memory
from mocodet.core import hdf5
from mocodet.core.boxes import area
from mocodet.core.grids import Grid
from mocodet.core.nms import suppress
from mocodet.core.rows import Candidates, Detections
from mocodet.features.backbone.stored import Network
from mocodet.features.backbone.weights import Weights, check_extra
from mocodet.features.working_size import Picture, WorkingSize
from mocodet.learners.folds import UNSEEN
from mocodet.learners.linear import sigmoid
from mocodet.settings import ScanSettings

FLOOR = -5.0  # the logit above which a box is a candidate
OVERLAP = 0.5  # the IoU at which the baseline's own detections suppress each other
FAST_ZOOM = 0.7  # a fast scan sees half as many cells
MID_GREY = -2.0  # a logit


class Looks(NamedTuple):
    """The outputs of the heads' graph for one image."""

    boxes: np.ndarray  # (box, 4), in shares of the image
    scores: np.ndarray  # (box, class): the mean of the logits
    logits: np.ndarray  # (box, class, look)
    places: np.ndarray  # (place, class): the best logits of the first looks, level after level


@dataclass(frozen=True)
class Dense(Baseline):
    weights: Weights  # what the backbone was made from
    backbone: Network
    heads: Network  # one for each fold
    shares: np.ndarray  # of each head in the result
    classes: list[str]  # the heads' outputs
    reported: list[str]

    @classmethod
    def from_files(cls, files: Sequence[Path], labels: Sequence[str], fold: int) -> Dense:
        dense = hdf5.load(files[0], "baseline", cls).only(labels)
        if fold == UNSEEN:
            return dense
        return replace(dense, shares=np.eye(len(dense.shares), dtype=np.float32)[fold])

    @property
    def labels(self) -> list[str]:
        return self.reported

    @property
    def maps(self) -> set[str]:
        return {FINAL_MAP}

    @property
    def fast_maps(self) -> set[str]:
        return self.maps

    def only(self, labels: Sequence[str]) -> Dense:
        return replace(self, reported=[label for label in self.reported if label in labels])

    def evidence(
        self, picture: Picture, settings: ScanSettings, cells: np.ndarray | None = None
    ) -> Iterator[ClassEvidence]:
        """`cells` are the backbone's, if they are known."""
        shape = np.array(picture.pixels.shape[:2]) * (FAST_ZOOM if settings.fast else 1)
        pixels = resized(picture.pixels, grid_of(shape))
        cells = cells_of(self.backbone, pixels) if cells is None else cells
        looks = Looks(*self.heads.run(cells=cells, pixels=pixels, shares=self.shares))
        grid = Grid(np.array(pixels.shape[:2]), CELL * np.array(PITCHES))
        for label in self.reported:
            yield ClassEvidence(looks, self.classes.index(label), grid, picture.size, settings)

    def memory(self, size: np.ndarray, working: np.ndarray) -> int:
        return dense_memory(size, working) + 4 * len(self.backbone.content)

    def exported(self, working: WorkingSize) -> bytes:
        check_extra()
        from mocodet.baselines.dense.standalone import standalone

        return standalone(self, working)

    def facts(self) -> dict[str, Any]:
        return {"backbone": asdict(self.weights) | {"included": True}}


def dense_memory(size: np.ndarray, working: np.ndarray) -> int:
    """As `Baseline.memory`, without the backbone's weights."""
    return basic_memory(size) + 300 * int(working.prod())


@dataclass(frozen=True)
class ClassEvidence:
    looks: Looks
    column: int  # the class's
    grid: Grid
    size: tuple[int, int]  # the original image's height and width
    settings: ScanSettings

    @cached_property
    def candidates(self) -> Candidates:
        looks, rows = self.looks, self._kept(self.settings.overlap)
        scores = looks.scores[:, self.column]
        shares, count = looks.boxes[rows], len(rows)
        rival = np.delete(looks.scores[rows], self.column, axis=1).max(axis=1, initial=FLOOR)
        area_and_aspect = np.log(shares[:, 2:] - shares[:, :2]) @ [[1, 1], [1, -1]]
        features = [scores[rows], looks.logits[rows, self.column], rival, area_and_aspect, shares]
        return Candidates(
            np.zeros(count, np.int32),
            scores[rows],
            self._boxes(rows),
            np.zeros(count, np.int8),
            np.zeros(count, bool),
            *self.grid.locate(shares * np.tile(self.grid.size[::-1], 2)),
            np.column_stack(features).astype(np.float32),
        )

    @property
    def detections(self) -> Detections:
        rows = self._kept(OVERLAP)
        return Detections(
            np.zeros(len(rows), np.int32), self.looks.scores[rows, self.column], self._boxes(rows)
        )

    def _kept(self, overlap: float) -> np.ndarray:
        """The rows of the boxes that are likely enough and survive suppression, best first."""
        boxes, scores, settings = self.looks.boxes, self.looks.scores[:, self.column], self.settings
        floor = FLOOR if settings.floor is None else settings.floor
        rows = np.flatnonzero((scores > floor) & (area(boxes) > 0))
        return rows[suppress(boxes[rows], scores[rows], overlap, iou=True, limit=settings.at_most or -1)]

    def _boxes(self, rows: np.ndarray) -> np.ndarray:
        return self.looks.boxes[rows] * np.array(2 * self.size[::-1], np.float32)

    def map(self, name: str) -> np.ndarray:
        """A grid's cell is centred on a corner of the head's places, so it gets the mean of four."""
        shapes = np.ceil(self.grid.size / self.grid.pitch[:, None]).astype(np.int64)
        greys = 255 * sigmoid(self.looks.places[:, self.column] - MID_GREY)
        flat = np.zeros(self.grid.starts[-1], np.uint8)
        for level, own in enumerate(np.split(greys, shapes.prod(axis=1).cumsum()[:-1])):
            padded = np.pad(own.reshape(shapes[level]), 1, mode="edge")
            pairs = padded[1:] + padded[:-1]
            corners = np.rint((pairs[:, 1:] + pairs[:, :-1]) / 4)
            self.grid.level(flat, level)[: corners.shape[0], : corners.shape[1]] = corners
        return flat
