"""How long a run with a trained baseline takes, from rates fitted to runs on busy Zen 4 cores."""

import numpy as np

from mocodet.baselines.dpm.training.trainer import FOLD_ROUNDS
from mocodet.data.dataset import Dataset
from mocodet.workflow.config import Run
from mocodet.workflow.sources import find_source

# CPU seconds
MINING, RELABELLING = 0.2, 0.004  # a megapixel, and an object
SCANNING, SCANNING_A_CLASS = 0.4, 0.18  # a megapixel, with its descriptors
LEARNING_A_CLASS, ONCE = 40, 40
EMBEDDING = 0.2  # an image


def minutes(run: Run, training: Dataset, test: Dataset, cores: int) -> int:
    source, settings = find_source(run, training), run.training
    trained, tested = (
        source.working.of(side.images[["height", "width"]].to_numpy()).prod(axis=1).sum() / 1e6
        for side in (training, test)
    )
    classes = len(source.scanned)
    work = (trained + tested) * (SCANNING + classes * SCANNING_A_CLASS) / cores
    work += run.learned.enabled * EMBEDDING * (len(training.images) + len(test.images)) / cores
    work += ONCE + LEARNING_A_CLASS * np.ceil(classes / cores)
    if run.architecture:
        rounds = settings.root_rounds / 2 + settings.part_rounds * bool(run.architecture.parts)
        mined = (rounds + FOLD_ROUNDS * run.folds) * min(trained, settings.round_megapixels)
        objects = training.objects["label"].value_counts()[source.scanned].clip(upper=settings.positives)
        each = (
            MINING * (1 + 2 * run.architecture.lbp) * (mined + min(trained, settings.final_megapixels))
            + RELABELLING * (rounds + 3) * objects
        )
        work += max(each.sum() / cores, each.mean() * np.ceil(classes / cores))
    return int(np.ceil(work / 60))
