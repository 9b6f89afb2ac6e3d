"""From rescored candidates to detections."""

from dataclasses import dataclass

import numpy as np

from mocodet.nms import suppress
from mocodet.rows import Detections, runs
from mocodet.scene import Scene
from mocodet.settings import SuppressionSettings


@dataclass(frozen=True)
class Suppression:
    settings: SuppressionSettings

    def __call__(self, found: Detections) -> Detections:
        """The survivors of each image, best first."""
        overlap, iou = self.settings.overlap, self.settings.measure == "iou"
        kept = [
            rows.start + suppress(found.box[rows], found.score[rows], overlap, iou=iou)
            for _, rows in runs(found.image)
        ]
        return found[np.concatenate([np.empty(0, np.int64), *kept])]

    def apply(self, scene: Scene) -> None:
        for label, state in scene.classes.items():
            scene.detections[label] = self(Detections(state.candidates.image, state.score, state.box))
