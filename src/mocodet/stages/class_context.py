"""Class context: each detection is rescored from every class's best score in its image, as in release 5,
and from the other classes' detections that overlap it, which tell a cow from a horse."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from mocodet.core.boxes import area, intersection, iou
from mocodet.core.rows import Detections, Truth, same_image
from mocodet.learners.folds import UNSEEN
from mocodet.learners.linear import sigmoid
from mocodet.stages.context import (
    ABSENT,
    Corrections,
    Features,
    Found,
    best_scores,
    corrected,
    fit_corrections,
)
from mocodet.stages.image import ImageState


@dataclass(frozen=True)
class ClassContext:
    classes: Corrections

    @classmethod
    def train(
        cls,
        found: Found,
        truths: Mapping[str, Truth],
        sizes: np.ndarray,
        fold: np.ndarray,
        folds: int,
        l2: float,
    ) -> "ClassContext":
        """`sizes` and `fold` have a row for each image."""
        return cls(fit_corrections(found, _features(found, sizes), truths, fold, folds, l2))

    def __call__(self, found: Found, sizes: np.ndarray, fold: np.ndarray) -> dict[str, Detections]:
        return corrected(found, _features(found, sizes), self.classes, fold)

    def apply(self, scene: ImageState) -> None:
        scene.detections = self(scene.detections, scene.sizes, np.array([UNSEEN]))


def _features(found: Found, sizes: np.ndarray) -> Features:
    best = best_scores(found, len(sizes))
    rivals = Detections.concatenate(found.values())
    classes = np.repeat(np.arange(len(found)), [len(own) for own in found.values()])
    order = np.argsort(rivals.image, kind="stable")
    order = order[rivals.score[order] > ABSENT]
    rivals, classes = rivals[order], classes[order]

    def features(label: str) -> np.ndarray:
        own = found[label]
        mine, theirs = same_image(own.image, rivals.image)
        overlaps = np.zeros((len(own), len(found)))
        np.maximum.at(
            overlaps,
            (mine, classes[theirs]),
            iou(own.box[mine], rivals.box[theirs]) * sigmoid(rivals.score[theirs]),
        )
        overlaps[:, list(found).index(label)] = _covered(own)
        return np.column_stack(
            [own.score, own.box / np.tile(sizes[own.image, ::-1], 2), best[own.image], overlaps]
        )

    return features


def _covered(found: Detections) -> np.ndarray:
    """How much each detection lies within a better one of its class, or around it."""
    mine, theirs = same_image(found.image, found.image)
    mine, theirs = mine[theirs < mine], theirs[theirs < mine]  # an image's detections are best first
    a, b, covered = found.box[mine], found.box[theirs], np.zeros(len(found))
    np.maximum.at(covered, mine, intersection(a, b) / np.minimum(area(a), area(b)).clip(min=1))
    return covered
