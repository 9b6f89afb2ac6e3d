"""The last stage: logits that say how often such a detection is right, so one threshold suits all classes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from mocodet.core.rows import Detections, Truth
from mocodet.learners.folds import UNSEEN
from mocodet.learners.linear import Linear
from mocodet.stages.calibration import calibrated, increasing
from mocodet.stages.context import Corrections, Found, fit_corrections
from mocodet.stages.image import ImageState

L2 = 1


@dataclass(frozen=True)
class Probability:
    classes: Corrections

    @classmethod
    def train(cls, found: Found, truths: Mapping[str, Truth], fold: np.ndarray, folds: int) -> "Probability":
        """Platt scaling, drawn towards leaving the logits as they are."""
        changes = fit_corrections(found, lambda label: found[label].score[:, None], truths, fold, folds, L2)
        return cls(
            {
                label: tuple(increasing(Linear(1 + change.weights, change.bias)) for change in own)
                for label, own in changes.items()
            }
        )

    def __call__(self, found: Found, fold: np.ndarray) -> dict[str, Detections]:
        return {
            label: replace(own, score=calibrated(self.classes[label], own.score, fold[own.image]))
            for label, own in found.items()
        }

    def apply(self, scene: ImageState) -> None:
        scene.detections = self(scene.detections, np.array([UNSEEN]))
