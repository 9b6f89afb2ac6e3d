"""Class context: each detection is rescored from every class's best score in its image, as in release 5,
and from the other classes' detections that overlap it, which tell a cow from a horse."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from pydantic import PositiveFloat

from mocodet.core.boxes import area, intersection, iou
from mocodet.core.overlaps import overlapping
from mocodet.core.rows import Detections, Found, Truth
from mocodet.jobs.annotations import Images
from mocodet.jobs.planner import Planner
from mocodet.learners.linear import sigmoid
from mocodet.settings import Settings
from mocodet.stages.corrections import (
    ABSENT,
    LIFT,
    Corrections,
    Features,
    best_scores,
    corrected,
    fit_corrections,
    with_empty_images,
)
from mocodet.stages.draft import Draft
from mocodet.stages.rescoring import Rescoring, RescoringJob


class ClassContextSettings(Settings):
    enabled: bool = True
    l2: PositiveFloat = 10


@dataclass(frozen=True)
class ClassContext(Rescoring):
    classes: Corrections
    lift: float | None = None  # files before version 5 have none

    sections = {"class_context": (ClassContextSettings, ClassContextSettings())}

    @classmethod
    def plan(cls, plan: Planner, before: Draft) -> Draft:
        if not (settings := plan.run.class_context).enabled:
            return before
        return cls.plan_job(plan, before, ClassContextJob, plan.run.drop_unhelpful, settings=settings)

    @classmethod
    def fit(
        cls, found: Found, truths: Mapping[str, Truth], images: Images, folds: int, l2: float
    ) -> ClassContext:
        found, originals = with_empty_images(found, truths, images.fold)
        images = images[originals]
        return cls(
            fit_corrections(found, _features(found, images.size), truths, images.fold, folds, l2), LIFT
        )

    def rescore(self, found: Found, sizes: np.ndarray, fold: np.ndarray) -> dict[str, Detections]:
        return corrected(found, _features(found, sizes), self.classes, fold, self.lift)


class ClassContextJob(RescoringJob):
    name = "class_context"

    settings: ClassContextSettings

    def fit(self, found: Found, truths: Mapping[str, Truth], images: Images) -> ClassContext:
        return ClassContext.fit(found, truths, images, self.folds, self.settings.l2)


def _features(found: Found, sizes: np.ndarray) -> Features:
    best = best_scores(found, len(sizes))
    rivals = Detections.concatenate(found.values())
    classes = np.repeat(np.arange(len(found)), [len(own) for own in found.values()])
    present = rivals.score > ABSENT
    rivals, classes = rivals[present], classes[present]

    def features(label: str) -> np.ndarray:
        own = found[label]
        mine, theirs = overlapping(own, rivals)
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
    mine, theirs = overlapping(found, found)
    mine, theirs = mine[theirs < mine], theirs[theirs < mine]  # an image's detections are best first
    a, b, covered = found.box[mine], found.box[theirs], np.zeros(len(found))
    np.maximum.at(covered, mine, intersection(a, b) / np.minimum(area(a), area(b)).clip(min=1))
    return covered
