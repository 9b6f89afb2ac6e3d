"""The three jobs that train a class's DPM."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mocodet.baselines.dpm.baseline import Dpm
from mocodet.baselines.dpm.model import Model
from mocodet.baselines.dpm.training.settings import Architecture, TrainingSettings
from mocodet.core import hdf5
from mocodet.features.working_size import WorkingSize
from mocodet.jobs.annotations import read_images, read_shapes, read_truths
from mocodet.jobs.job import ClassJob
from mocodet.jobs.pictures import PictureLoader, shard_files
from mocodet.learners.folds import generator

if TYPE_CHECKING:
    from mocodet.baselines.dpm.training.trainer import Trainer


class TrainingJob(ClassJob):
    """The trainer is imported when a job runs, so that detection starts without it."""

    images: Path
    boxes: Path
    shards: list[str]
    working: WorkingSize
    settings: TrainingSettings
    seed: int

    def trainer(self, purpose: str) -> Trainer:
        """It sees images and boxes at the working size."""
        from mocodet.baselines.dpm.training.images import TrainingImages
        from mocodet.baselines.dpm.training.trainer import Trainer

        files = [file for shard in self.shards for file in shard_files(shard)]
        table, truth = read_images(self.images), read_truths(self.boxes, [self.label])[self.label]
        sizes, picture = read_shapes(self.images), PictureLoader(self.working)
        zoom = (sizes / table.size)[truth.image, ::-1]
        truth = replace(truth, box=truth.box * np.tile(zoom, 2))

        def load(number: int) -> np.ndarray:
            return picture(*files[number]).pixels

        data = TrainingImages(load, sizes, table.fold, truth)
        objects = data.objects(self.settings.positives, generator(self.seed, "objects", self.label))
        return Trainer(data, objects, self.settings, generator(self.seed, purpose, self.label))


class RootsJob(TrainingJob):
    name = "roots"

    architecture: Architecture

    def run(self, out: Path) -> None:
        hdf5.save(out, cache=self.trainer("roots").roots(self.label, self.architecture))


class PartsJob(TrainingJob):
    name = "parts"

    roots: Path
    parts: int

    def run(self, out: Path) -> None:
        roots = hdf5.load(self.roots, "cache/model", Model)
        hdf5.save(out, cache=self.trainer("parts").parts(roots, self.parts))


class ModelJob(TrainingJob):
    name = "model"

    previous: Path
    folds: int

    def run(self, out: Path) -> None:
        from mocodet.baselines.dpm.training.cache import Cache

        model, without = self.trainer("finish").final(hdf5.load(self.previous, "cache", Cache), self.folds)
        hdf5.save(out, baseline=Dpm((model,)), folds=without)
