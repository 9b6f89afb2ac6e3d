"""The first stage of every detector: the baseline's scores become logits."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mocodet.core import hdf5
from mocodet.core.rows import Candidates, Detections
from mocodet.evolve.examples import Examples, ExampleSettings, label_examples
from mocodet.jobs.annotations import read_images, read_truths
from mocodet.jobs.job import ClassJob
from mocodet.jobs.planner import Planner
from mocodet.jobs.shards import class_groups, gather
from mocodet.learners.folds import apply_linear, fit_logistics
from mocodet.learners.linear import Linear
from mocodet.stages.draft import Draft
from mocodet.stages.evaluation import evaluated
from mocodet.stages.image import ImageState
from mocodet.stages.stage import Stage

MIN_SLOPE = 0.1


@dataclass(frozen=True)
class Calibration(Stage):
    classes: dict[str, tuple[Linear, ...]]

    sections = {"examples": (ExampleSettings, ExampleSettings())}

    @classmethod
    def plan(cls, plan: Planner, before: Draft) -> Draft:
        candidates = plan.add(CandidatesJob(scan=plan.all(before.scan)))
        draft = replace(before, candidates=candidates).with_features(candidates=candidates)
        draft = evaluated(plan.within("baseline"), draft, "baseline")
        calibration = plan.add(
            CalibrationJob(
                candidates=candidates,
                images=plan.inputs.images,
                boxes=plan.inputs.training_boxes,
                settings=plan.run.examples,
                folds=plan.run.folds,
                cross_fitted=before.source.cross_fitted,
                memorised=before.source.memorised,
                suppressed=before.source.suppressed,
            )
        )
        draft = replace(draft, calibration=calibration, start=calibration, scores=calibration)
        return evaluated(plan, draft, "candidates").with_stage(cls, {"classes": calibration})

    def apply(self, image: ImageState) -> None:
        for label, state in image.classes.items():
            logits = calibrated(self.classes[label], state.score, state.fold)
            state.calibrated = state.start = state.score = logits


class CandidatesJob(ClassJob):
    """A class's candidates and detections, collected from all shards."""

    name = "candidates"

    scan: list[Path]

    def run(self, out: Path) -> None:
        groups = class_groups(self.scan, self.label)
        candidates = gather(groups, "candidates", Candidates)
        hdf5.save(out, candidates=candidates, detections=gather(groups, "detections", Detections))


class CalibrationJob(ClassJob):
    """It also labels the training candidates. The three flags are those of the baseline's source."""

    name = "calibration"

    candidates: Path
    images: Path
    boxes: Path
    settings: ExampleSettings
    folds: int
    cross_fitted: bool
    memorised: bool
    suppressed: bool

    def run(self, out: Path) -> None:
        table = hdf5.load(self.candidates, "candidates", Candidates)
        truth = read_truths(self.boxes, [self.label])[self.label]
        examples = label_examples(table, truth, read_images(self.images).fold, self.settings)
        if self.suppressed:
            examples = examples.without_duplicates(table.score)
        models = calibrate(table.score, examples, self.folds)
        if self.cross_fitted:
            models = examples.recentred(models, table.score[:, None])
        hidden = examples.memorised(table.score) & (self.memorised and self.settings.hide_memorised)
        score = calibrated(models, table.score, examples.fold)
        hdf5.save(out, examples=examples, hidden=hidden, model=models, score=score)


def calibrate(scores: np.ndarray, examples: Examples, folds: int) -> tuple[Linear, ...]:
    """Platt scaling."""
    models = fit_logistics(scores[:, None], examples.positive, examples.training_fold, folds, l2=0.1)
    return tuple(map(increasing, models))


def increasing(model: Linear) -> Linear:
    """A calibration keeps the ranking, even where there are too few examples to confirm it."""
    return Linear(np.maximum(model.weights, MIN_SLOPE), model.bias)


def calibrated(models: tuple[Linear, ...], scores: np.ndarray, fold: np.ndarray) -> np.ndarray:
    return apply_linear(models, scores[:, None], fold)[:, 0]
