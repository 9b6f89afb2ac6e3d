"""The first stage of a detector with learned features."""

from dataclasses import dataclass, replace

import numpy as np

from mocodet.evolve.store import Block
from mocodet.learn.folds import UNSEEN, apply_linear
from mocodet.learn.linear import Linear
from mocodet.learned.backbone import Backbone
from mocodet.learned.borrowing import widened
from mocodet.learned.pooling import pool
from mocodet.moco.maps import Grid
from mocodet.rows import Candidates
from mocodet.scene import Scene
from mocodet.settings import BorrowingSettings


@dataclass(frozen=True)
class Learned:
    backbone: Backbone
    scenes: tuple[Linear, ...]
    borrowing: BorrowingSettings

    def apply(self, scene: Scene) -> None:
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
