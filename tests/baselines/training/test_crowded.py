"""Training on many small, faint objects in a background that is much like them."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter
from synthetic import random_model

from mocodet.baselines.dpm.baseline import Dpm
from mocodet.baselines.dpm.scoring import Scorer
from mocodet.baselines.dpm.training.images import TrainingImages
from mocodet.baselines.dpm.training.search import Search
from mocodet.baselines.dpm.training.settings import Architecture, TrainingSettings
from mocodet.baselines.dpm.training.trainer import Trainer
from mocodet.core.boxes import iou
from mocodet.core.rows import Truth
from mocodet.features.fhog import TRUNCATION
from mocodet.features.working_size import WorkingSize
from mocodet.settings import ScanSettings

SIZE, PITS, RADIUS = (320, 480), 50, 21


def ground(seed):
    """Pits in rough ground that is lit from one side, and their boxes."""
    rng = np.random.default_rng(seed)
    y, x = np.indices(SIZE, np.float32)
    height = 150 * gaussian_filter(rng.normal(size=SIZE), 6)
    centres = rng.uniform(0, SIZE[::-1], (PITS, 2))
    for cx, cy in centres.astype(np.float32):
        height -= rng.uniform(0, 25) * np.exp(-((((x - cx) ** 2 + (y - cy) ** 2) / 250) ** 2))
    grey = (110 + 30 * np.gradient(height, axis=1)).clip(0, 255).astype(np.uint8)
    boxes = np.hstack([centres - RADIUS, centres + RADIUS]).clip(0, np.tile(SIZE[::-1], 2))
    return np.dstack([grey] * 3), boxes


def test_the_model_that_ships_is_as_careful_as_a_fold_s():
    images, boxes = zip(*map(ground, range(12)), strict=True)
    truth = Truth(np.arange(12).repeat(PITS), np.concatenate(boxes), *np.zeros((2, 12 * PITS), bool))
    data = TrainingImages(images.__getitem__, np.tile(SIZE, (12, 1)), np.arange(12) % 3, truth)
    settings = TrainingSettings(root_rounds=1, part_rounds=1, round_megapixels=1.8)
    trainer = Trainer(data, truth, settings, np.random.default_rng(0))
    roots = trainer.roots("pit", Architecture(views=1))
    model, fold_models = trainer.final(trainer.parts(roots.model, 5), folds=1)

    for image, pits in map(ground, (900, 901)):
        for found in Dpm((model, *fold_models)).detect(WorkingSize()(image), ScanSettings(), threshold=-1):
            true = iou(found.box[:, None], pits).max(axis=1) > 0.5
            assert (found.score[~true] > 0).sum() <= 2
            assert true[np.argsort(-found.score)[:10]].sum() >= 7


def test_windows_on_objects_do_not_crowd_out_the_negatives():
    image, _ = ground(0)
    left = np.array([[0.0, 0, 440, 320]])
    truth = Truth(np.array([0]), left, difficult=np.array([False]), ignore=np.array([True]))
    data = TrainingImages(lambda _: image, np.array([SIZE]), np.array([0]), truth)
    model = random_model(np.random.default_rng(0), [(5, 5)], parts=0)
    image[:, 380:] = 0  # so the best windows all lie in the region to ignore
    lively = [
        replace(own, root=np.abs(own.root) * (np.arange(32) != TRUNCATION), bias=np.zeros(2))
        for own in model.components
    ]
    scorer = Scorer(replace(model, components=tuple(lively)))
    assert len(Search(model, data, truth[:0], None).negatives(scorer, 0, 10, np.inf)) == 10
