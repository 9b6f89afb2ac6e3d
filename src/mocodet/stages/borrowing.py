"""Borrowed candidates, for stored detectors that learned with them. New ones do not.

A class that an image seems to hold takes the boxes that the other classes found.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pydantic import Field

from mocodet.core.boxes import iou
from mocodet.core.grids import Grid
from mocodet.core.nms import suppress
from mocodet.core.overlaps import overlapping
from mocodet.core.rows import Candidates, Detections
from mocodet.settings import Settings

OVERLAP = 0.7  # a box with more IoU than this with a candidate adds nothing
SCORE = -1.2  # of a borrowed box: just below those that the class's own model passed


class BorrowingSettings(Settings):
    boxes: int = Field(default=40, ge=0, le=1000)
    above: float = 0.2


def widened(
    classes: Sequence[tuple[Candidates, Grid]],
    size: np.ndarray,
    presence: np.ndarray,
    settings: BorrowingSettings,
) -> list[Candidates]:
    """One image's candidates of every class. Borrowed ones are component 0, and the model's count from 1."""
    offered = Detections.concatenate(own for own, _ in classes)
    out = []
    for (own, grid), score in zip(classes, presence, strict=True):
        count = settings.boxes * int(score > settings.above)
        boxes = _novel(own, offered, count) if count else offered[:0]
        out.append(
            Candidates.concatenate(
                [replace(own, component=own.component + 1), _borrowed(boxes, own, grid, size)]
            )
        )
    return out


def _novel(own: Detections, offered: Detections, count: int) -> Detections:
    """The best of the offered boxes that repeat neither one of `own` nor each other."""
    theirs, mine = overlapping(offered, own)
    repeats = theirs[iou(offered.box[theirs], own.box[mine]) > OVERLAP]
    novel = offered[np.setdiff1d(np.arange(len(offered)), repeats)]
    return novel[suppress(novel.box, novel.score, OVERLAP, iou=True, limit=count)]


def _borrowed(boxes: Detections, like: Candidates, grid: Grid, size: np.ndarray) -> Candidates:
    """The lender's score stands in the place of the root's."""
    shares = boxes.box / np.tile(size[::-1], 2)
    features = np.zeros((len(boxes), like.features.shape[1]), np.float32)
    features[:, 0], features[:, -4:] = boxes.score, shares
    component, mirrored = np.zeros(len(boxes), np.int8), np.zeros(len(boxes), bool)
    score = np.full(len(boxes), like.score.min(initial=SCORE), np.float32)
    return Candidates(
        boxes.image,
        score,
        boxes.box,
        component,
        mirrored,
        *grid.locate(shares * np.tile(grid.size[::-1], 2)),
        features,
    )
