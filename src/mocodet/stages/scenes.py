"""Scene classifiers: which classes does a whole image hold?"""

import math
from pathlib import Path
from typing import Any

import numpy as np

from mocodet.core import hdf5
from mocodet.evolve.store import gather_rows, linear_scores
from mocodet.jobs.annotations import read_images, read_truths
from mocodet.jobs.job import Job
from mocodet.jobs.planner import Planner
from mocodet.learners.folds import training_rows
from mocodet.learners.linear import Linear, fit_ridge

MAX_SCENES = 12_000  # more training images than this are thinned, to bound the kernel matrix


def plan_scenes(plan: Planner, vectors: Path, l2: float, scale: float) -> Path:
    """`vectors` are shards with a vector for each image, whose length is about `scale`."""
    return plan.add(
        ScenesJob(
            vectors=plan.all(vectors),
            images=plan.inputs.images,
            boxes=plan.inputs.training_boxes,
            labels=plan.inputs.scanned,
            l2=l2,
            scale=scale,
            folds=plan.run.folds,
        )
    )


class ScenesJob(Job):
    name = "scenes"

    vectors: list[Path]
    images: Path
    boxes: Path
    labels: list[str]
    l2: float
    scale: float
    folds: int

    def run(self, out: Path) -> None:
        fold, truths = read_images(self.images).fold, read_truths(self.boxes, self.labels)
        vectors = hdf5.Stacked([hdf5.open_file(path)["scenes"] for path in self.vectors])
        present = np.column_stack([np.isin(np.arange(len(fold)), truth.image) for truth in truths.values()])
        models = train_scenes(vectors, present, fold, self.folds, self.l2, self.scale)
        hdf5.save(out, labels=self.labels, model=models, scores=linear_scores(models, vectors, fold))


def train_scenes(
    vectors: Any, present: np.ndarray, fold: np.ndarray, folds: int, l2: float, scale: float
) -> tuple[Linear, ...]:
    """Least-squares classifiers of whole images, from `present`, an (image, class) table."""
    models = []
    for held_out in range(folds):
        rows = np.flatnonzero(training_rows(fold, held_out))
        rows = rows[:: max(math.ceil(len(rows) / MAX_SCENES), 1)]
        models.append(fit_ridge(gather_rows(vectors, rows), present[rows], l2, scale))
    return tuple(models)
