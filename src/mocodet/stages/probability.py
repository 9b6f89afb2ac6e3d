"""The last stage: logits that say how often such a detection is right, and which of them to believe."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from mocodet.core.rows import Detections, Found, Truth
from mocodet.jobs.annotations import Images
from mocodet.jobs.planner import Planner
from mocodet.learners.folds import UNSEEN
from mocodet.learners.linear import Linear, sigmoid
from mocodet.metrics.rows import outcomes
from mocodet.metrics.voc import IGNORED, TRUE
from mocodet.stages.calibration import calibrated, increasing
from mocodet.stages.corrections import Corrections, fit_corrections
from mocodet.stages.draft import Draft
from mocodet.stages.rescoring import Rescoring, RescoringJob

L2 = 1
LOGITS = np.linspace(-4, 4, 81)  # the thresholds to choose from: probabilities of 0.02 to 0.98
SOFTNESS = 0.25  # in logits
TIE = 0.001  # of F1


@dataclass(frozen=True)
class Probability(Rescoring):
    classes: Corrections
    best: dict[str, float] | None = None  # each class's threshold; files before version 4 have none

    @classmethod
    def plan(cls, plan: Planner, before: Draft) -> Draft:
        return cls.plan_job(plan, before, ProbabilityJob, on_trial=False)

    @classmethod
    def fit(cls, found: Found, truths: Mapping[str, Truth], fold: np.ndarray, folds: int) -> Probability:
        """Platt scaling, drawn towards leaving the logits as they are."""
        changes = fit_corrections(found, lambda label: found[label].score[:, None], truths, fold, folds, L2)
        classes, best = {}, {}
        for label, own in found.items():
            classes[label] = tuple(increasing(Linear(1 + each.weights, each.bias)) for each in changes[label])
            training = own[fold[own.image] != UNSEEN]
            as_if_new = calibrated(classes[label], training.score, np.full(len(training), UNSEEN))
            best[label] = best_threshold(replace(training, score=as_if_new), truths[label])
        return cls(classes, best)

    def rescore(self, found: Found, sizes: np.ndarray, fold: np.ndarray) -> dict[str, Detections]:
        return {
            label: replace(own, score=calibrated(self.classes[label], own.score, fold[own.image]))
            for label, own in found.items()
        }

    @property
    def thresholds(self) -> dict[str, float]:
        return self.best or dict.fromkeys(self.classes, 0.5)


class ProbabilityJob(RescoringJob):
    name = "probability"

    def fit(self, found: Found, truths: Mapping[str, Truth], images: Images) -> Probability:
        return Probability.fit(found, truths, images.fold, self.folds)


def best_threshold(found: Detections, truth: Truth) -> float:
    """The probability above which detections, whose scores are logits, have the best F1.

    One near a threshold counts in part. That keeps the choice off chance peaks. A tie goes towards 0.5.
    """
    outcome = outcomes(found, truth)
    right, scores = (outcome == TRUE)[outcome != IGNORED], found.score[outcome != IGNORED]
    if not right.any():
        return 0.5

    def f1(threshold: float) -> float:
        passed = sigmoid((scores - threshold) / SOFTNESS)
        return 2 * passed[right].sum() / (passed.sum() + truth.counts.sum())

    merits = np.array(list(map(f1, LOGITS)))
    as_good = LOGITS[merits >= merits.max() - TIE]
    return round(float(sigmoid(min(as_good, key=abs))), 3)
