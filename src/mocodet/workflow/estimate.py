"""How long a run takes, from rates fitted to runs on busy Zen 4 cores."""

import math

import numpy as np

from mocodet.data.dataset import Dataset
from mocodet.jobs.run import RunSettings
from mocodet.workflow.planning.inputs import working_size
from mocodet.workflow.planning.sources import source_of
from mocodet.workflow.planning.tiling import tile_table

# CPU seconds
SCANNING, SCANNING_A_CLASS = 0.4, 0.18  # a megapixel, with its descriptors
LEARNING_A_CLASS, ONCE = 40, 40
EMBEDDING = 0.2  # a tile


def minutes(run: RunSettings, training: Dataset, test: Dataset, cores: int) -> int:
    source = source_of(run)
    labels = source.scanned_labels(training, run.classes)
    working = working_size(source, training, labels, run.working_size)
    trained, tested = (
        tile_table(side, working, thin=side is training)["shape"].map(math.prod) / 1e6
        for side in (training, test)
    )
    turns = np.ceil(len(labels) / cores)  # a class is one core's work
    seconds = (trained.sum() + tested.sum()) * (SCANNING + len(labels) * SCANNING_A_CLASS) / cores
    if run.learned.enabled:
        seconds += EMBEDDING * (len(trained) + len(tested)) / cores
    seconds += ONCE + LEARNING_A_CLASS * turns
    objects = training.objects["label"].value_counts().reindex(labels, fill_value=0).to_numpy()
    seconds += source.training_seconds(run, trained.sum(), objects).mean() * turns
    return int(np.ceil(seconds / 60))
