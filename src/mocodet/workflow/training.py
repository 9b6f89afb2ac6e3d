"""A class's trainer, from the tables that a plan saved."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from mocodet.baselines.dpm.training.images import TrainingImages
from mocodet.baselines.dpm.training.trainer import Trainer
from mocodet.data.images import load_image
from mocodet.features.working_size import WorkingSize
from mocodet.jobs.labels import read_images, read_truths
from mocodet.jobs.pictures import shard_files
from mocodet.learners.folds import generator
from mocodet.settings import TrainingSettings


def open_trainer(
    stage: str,
    label: str,
    images: Path,
    boxes: Path,
    shards: list[str],
    working: dict,
    settings: dict,
    seed: int,
) -> Trainer:
    """It sees images and boxes at the working size."""
    resize, chosen = WorkingSize(**working), TrainingSettings(**settings)
    files, table = [file for shard in shards for file in shard_files(shard)], read_images(images)
    sizes, truth = resize.of(table.size), read_truths(boxes, [label])[label]
    truth = replace(truth, box=truth.box * np.tile((sizes / table.size)[truth.image, ::-1], 2))
    data = TrainingImages(lambda number: resize(load_image(*files[number])).pixels, sizes, table.fold, truth)
    objects = data.objects(chosen.positives, generator(seed, "objects", label))
    return Trainer(data, objects, chosen, generator(seed, stage, label))
