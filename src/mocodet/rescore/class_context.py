"""Class context: each detection is rescored from every class's best score in its image."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from mocodet.learn.folds import UNSEEN, apply_linear, fit_logistics
from mocodet.learn.linear import Linear, sigmoid
from mocodet.metrics.rows import outcomes
from mocodet.metrics.voc import IGNORED, TRUE
from mocodet.rows import Detections, Truth
from mocodet.scene import Scene
from mocodet.settings import ClassContextSettings

ABSENT = -8.0  # the best logit of a class with no detection


def best_scores(found: Mapping[str, Detections], images: int) -> np.ndarray:
    """(image, class): the highest logit."""
    best = np.full((len(found), images), ABSENT)
    for row, detections in zip(best, found.values(), strict=True):
        np.maximum.at(row, detections.image, detections.score)
    return best.T


@dataclass(frozen=True)
class ClassContext:
    classes: dict[str, tuple[Linear, ...]]  # a correction to the logit

    @classmethod
    def train(
        cls,
        found: Mapping[str, Detections],
        truths: Mapping[str, Truth],
        sizes: np.ndarray,
        fold: np.ndarray,
        folds: int,
        settings: ClassContextSettings,
    ) -> "ClassContext":
        """`sizes` and `fold` have a row for each image. Duplicates are negatives, as they are for AP."""
        models = {}
        for label, detections in found.items():
            outcome = outcomes(detections, truths[label])
            used = np.where(outcome == IGNORED, UNSEEN, fold[detections.image])
            models[label] = fit_logistics(
                _features(label, found, sizes), outcome == TRUE, used, folds, settings.l2, detections.score
            )
        return cls(models)

    def __call__(
        self, found: Mapping[str, Detections], sizes: np.ndarray, fold: np.ndarray
    ) -> dict[str, Detections]:
        return {
            label: replace(
                own,
                score=own.score
                + apply_linear(self.classes[label], _features(label, found, sizes), fold[own.image])[:, 0],
            )
            for label, own in found.items()
        }

    def apply(self, scene: Scene) -> None:
        scene.detections = self(scene.detections, scene.sizes, np.array([UNSEEN]))


def _features(label: str, found: Mapping[str, Detections], sizes: np.ndarray) -> np.ndarray:
    own = found[label]
    best = np.sqrt(sigmoid(best_scores(found, len(sizes))))[own.image]
    return np.column_stack([own.score, own.box / np.tile(sizes[own.image, ::-1], 2), best])
