"""From rescored candidates to detections: suppression, and box voting."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from mocodet.core.boxes import iou
from mocodet.core.nms import suppress
from mocodet.core.rows import Detections, runs, same_image
from mocodet.jobs.planner import Planner
from mocodet.settings import Fraction, Settings
from mocodet.stages.draft import Draft
from mocodet.stages.image import ImageState
from mocodet.stages.stage import Stage

VOTE_TEMPERATURE = 1.5  # a voter's weight falls by a factor of e for this much logit


class SuppressionSettings(Settings):
    measure: Literal["iou", "own_area"] = "iou"
    overlap: Fraction = 0.3
    voting: Fraction | None = 0.4


@dataclass(frozen=True)
class Suppression(Stage):
    settings: SuppressionSettings

    sections = {"suppression": (SuppressionSettings, SuppressionSettings())}

    @classmethod
    def plan(cls, plan: Planner, before: Draft) -> Draft:
        return before.with_stage(cls, {"settings": plan.run.suppression})

    def __call__(self, found: Detections) -> Detections:
        """The survivors of each image, best first."""
        overlap, by_iou = self.settings.overlap, self.settings.measure == "iou"
        kept = [
            rows.start + suppress(found.box[rows], found.score[rows], overlap, iou=by_iou)
            for _, rows in runs(found.image)
        ]
        survivors = found[np.concatenate([np.empty(0, np.int64), *kept])]
        return survivors if self.settings.voting is None else _vote(survivors, found, self.settings.voting)

    def apply(self, image: ImageState) -> None:
        for label, state in image.classes.items():
            image.detections[label] = self(Detections(state.candidates.image, state.score, state.box))


def _vote(survivors: Detections, voters: Detections, overlap: float) -> Detections:
    """Move each survivor to the weighted mean of the boxes that overlap it enough, itself among them."""
    own, other = same_image(survivors.image, voters.image)
    near = iou(survivors.box[own], voters.box[other]) >= overlap
    own, other = own[near], other[near]
    weights = np.exp(np.minimum(voters.score[other] - survivors.score[own], 0) / VOTE_TEMPERATURE)
    shifts = np.zeros(survivors.box.shape)
    np.add.at(shifts, own, weights[:, None] * (voters.box[other] - survivors.box[own].astype(float)))
    totals = np.bincount(own, weights, len(survivors)).clip(min=1)
    return Detections(survivors.image, survivors.score, survivors.box + shifts / totals[:, None])
