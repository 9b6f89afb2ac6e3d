"""The first stage of a detector with learned features."""

from dataclasses import dataclass, replace

import numpy as np

from mocodet.core.grids import Grid
from mocodet.core.rows import Candidates
from mocodet.evolve.store import Block
from mocodet.features.backbone.embedding import Backbone
from mocodet.features.backbone.pooling import pool
from mocodet.learners.folds import UNSEEN, apply_linear
from mocodet.learners.linear import Linear
from mocodet.settings import BorrowingSettings
from mocodet.stages.borrowing import widened
from mocodet.stages.image import ImageState


@dataclass(frozen=True)
class Learned:
    backbone: Backbone
    scenes: tuple[Linear, ...]
    borrowing: BorrowingSettings

    def apply(self, scene: ImageState) -> None:
        cells, whole = self.backbone(scene.picture.pixels)
        scene.presence = apply_linear(self.scenes, whole[None], np.array([UNSEEN]))
        classes = [(state.candidates, state.grid) for state in scene.classes.values()]
        described = describe(classes, cells, scene.presence[0], scene.sizes[0], self.borrowing)
        for (label, state), (candidates, rows) in zip(scene.classes.items(), described, strict=True):
            scene.classes[label] = replace(state, candidates=candidates)
            scene.classes[label].blocks.append(Block("learned", rows))


def describe(
    classes: list[tuple[Candidates, Grid]],
    cells: np.ndarray,
    presence: np.ndarray,
    size: np.ndarray,
    settings: BorrowingSettings,
) -> list[tuple[Candidates, np.ndarray]]:
    """Each class's widened candidates in an image of this height and width, and their features."""
    tables = widened(classes, size, presence, settings)
    boxes = np.concatenate([own.box for own in tables]) / np.tile(size[::-1], 2)
    rows = pool(cells, boxes, np.concatenate([own.mirrored for own in tables]))
    return list(zip(tables, np.split(rows, np.cumsum(list(map(len, tables)))[:-1]), strict=True))
