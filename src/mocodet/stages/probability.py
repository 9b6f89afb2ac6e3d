"""The last stage: logits that say how often such a detection is right, so one threshold suits all classes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from mocodet.core.rows import Detections, Found, Truth
from mocodet.jobs.annotations import Images
from mocodet.jobs.planner import Planner
from mocodet.learners.linear import Linear
from mocodet.stages.calibration import calibrated, increasing
from mocodet.stages.corrections import Corrections, fit_corrections
from mocodet.stages.draft import Draft
from mocodet.stages.rescoring import Rescoring, RescoringJob

L2 = 1


@dataclass(frozen=True)
class Probability(Rescoring):
    classes: Corrections

    @classmethod
    def plan(cls, plan: Planner, before: Draft) -> Draft:
        return cls.plan_job(plan, before, ProbabilityJob, on_trial=False)

    @classmethod
    def fit(cls, found: Found, truths: Mapping[str, Truth], fold: np.ndarray, folds: int) -> "Probability":
        """Platt scaling, drawn towards leaving the logits as they are."""
        changes = fit_corrections(found, lambda label: found[label].score[:, None], truths, fold, folds, L2)
        return cls(
            {
                label: tuple(increasing(Linear(1 + change.weights, change.bias)) for change in own)
                for label, own in changes.items()
            }
        )

    def rescore(self, found: Found, sizes: np.ndarray, fold: np.ndarray) -> dict[str, Detections]:
        return {
            label: replace(own, score=calibrated(self.classes[label], own.score, fold[own.image]))
            for label, own in found.items()
        }


class ProbabilityJob(RescoringJob):
    name = "probability"

    def fit(self, found: Found, truths: Mapping[str, Truth], images: Images) -> Probability:
        return Probability.fit(found, truths, images.fold, self.folds)
