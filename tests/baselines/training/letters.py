"""A tiny drawn data set, and its trainer."""

import numpy as np
from PIL import Image, ImageDraw

from mocodet.baselines.dpm.training.images import TrainingImages
from mocodet.baselines.dpm.training.settings import TrainingSettings
from mocodet.baselines.dpm.training.trainer import Trainer
from mocodet.core.rows import Truth


def scene(seed):
    """A letter F among strokes, and its box."""
    rng = np.random.default_rng(seed)
    picture = Image.fromarray(rng.integers(90, 130, (112, 144, 3), np.uint8))
    pen = ImageDraw.Draw(picture)
    for line in rng.integers(0, 144, (5, 4)).tolist():
        pen.line(line, "black", 3)
    x, y, side = rng.integers((8, 8, 46), (76, 44, 60)).tolist()
    pen.line([x + side, y + 4, x + 4, y + 4, x + 4, y + side], "white", 7)
    pen.line([x + 4, y + side // 2, x + side * 2 // 3, y + side // 2], "white", 7)
    return np.asarray(picture), np.array([x, y, x + side, y + side], float)


def trainer_of(count, labelled=None, shrink=0, **settings):
    images, boxes = zip(*map(scene, range(count)), strict=True)
    numbers = np.arange(labelled or count)
    boxes = np.array(boxes)[numbers]
    truth = Truth(
        numbers, boxes + shrink * (boxes[:, [2, 3, 2, 3]] - boxes), *np.zeros((2, len(numbers)), bool)
    )
    data = TrainingImages(images.__getitem__, np.tile([112, 144], (count, 1)), np.arange(count) % 3, truth)
    chosen = TrainingSettings(root_rounds=1, part_rounds=2, **settings)
    return Trainer(data, truth, chosen, np.random.default_rng(0))


def train(trainer, architecture, folds=3):
    """The model and its fold models."""
    cache = trainer.roots("F", architecture)
    return trainer.final(
        trainer.parts(cache.model, architecture.parts) if architecture.parts else cache, folds
    )
