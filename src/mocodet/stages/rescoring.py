"""What the stages after suppression share: each gives the detections of all classes new logits."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from mocodet.core import hdf5
from mocodet.core.rows import Detections, Found, Truth
from mocodet.jobs.annotations import Images, read_images, read_truths
from mocodet.jobs.job import Job
from mocodet.jobs.planner import Planner
from mocodet.jobs.steps import load_step, measure
from mocodet.learners.folds import UNSEEN
from mocodet.stages.draft import Draft
from mocodet.stages.image import ImageState
from mocodet.stages.stage import Stage


class Rescoring(Stage):
    def rescore(self, found: Found, sizes: np.ndarray, fold: np.ndarray) -> dict[str, Detections]:
        """`sizes` and `fold` have a row for each image."""
        raise NotImplementedError

    def apply(self, image: ImageState) -> None:
        image.detections = self.rescore(image.detections, image.sizes, np.array([UNSEEN]))

    @classmethod
    def plan_job(
        cls, plan: Planner, before: Draft, job: type[RescoringJob], on_trial: bool, **settings: Any
    ) -> Draft:
        """Plan its one job. A stage that is `on_trial` is dropped unless it beats the step before it."""
        step = plan.add(
            job(
                previous=before.steps[-1],
                images=plan.inputs.images,
                boxes=plan.inputs.training_boxes,
                folds=plan.run.folds,
                protocol=plan.run.data.protocol,
                on_trial=on_trial,
                **settings,
            )
        )
        return before.with_step(step).with_stage(cls, step, trial=step)


class RescoringJob(Job):
    previous: Path
    images: Path
    boxes: Path
    folds: int
    protocol: str
    on_trial: bool

    def fit(self, found: Found, truths: Mapping[str, Truth], images: Images) -> Rescoring:
        """`truths` has the boxes of the training images alone."""
        raise NotImplementedError

    def run(self, out: Path) -> None:
        before, images = load_step(self.previous), read_images(self.images)
        stage = self.fit(before.detections, read_truths(self.boxes, before.detections), images)
        found = stage.rescore(before.detections, images.size, images.fold)
        title, rival = self.name.replace("_", "-"), before if self.on_trial else None
        hdf5.save(out, model=stage, step=measure(title, found, self.images, self.boxes, self.protocol, rival))
