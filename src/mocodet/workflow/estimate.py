"""What a run will cost, before it starts. Disk and memory are of `mocodet train` on one machine."""

import numpy as np

from mocodet.baselines.costs import Cost, Workload
from mocodet.data.dataset import Dataset
from mocodet.jobs.run import RunSettings
from mocodet.workflow.planning.inputs import thinned, working_size
from mocodet.workflow.planning.sources import source_of
from mocodet.workflow.planning.tiling import tile_table

REST = ""  # stands for all rules whose seconds are not given

# CPU seconds, from runs on busy Zen 4 cores
DESCRIBING, EMBEDDING = 0.4, 0.2  # a megapixel, and a tile
LEARNING_A_CLASS, ONCE = 6, 25
DESCRIBING_A_CLASS = 25  # what the stages that read pixels add
STAGES_MEMORY, WORKFLOW_MEMORY = (
    600_000_000,
    400_000_000,
)  # bytes: a job's, and Snakemake's with the command's
STORED = 200_000  # bytes for a megapixel and a class


def cost_of(run: RunSettings, training: Dataset, test: Dataset, cores: int) -> Cost:
    source = source_of(run)
    labels = source.scanned_labels(training, run.classes)
    working = working_size(source, training, labels, run.working_size)
    training, test = (thinned(side, labels, run.data.max_images) for side in (training, test))
    trained, tested = (
        np.array(tile_table(side, working, thin=side is training)["shape"].tolist()).reshape(-1, 2)
        for side in (training, test)
    )
    objects = training.objects["label"].value_counts().reindex(labels, fill_value=0).to_numpy()
    work = Workload(trained, tested, objects, cores)

    seconds: float = ONCE + LEARNING_A_CLASS * work.turns
    if source.needs_pixel_stages:
        seconds += DESCRIBING * work.megapixels / cores + DESCRIBING_A_CLASS * work.turns
    if run.learned.enabled:
        seconds += EMBEDDING * (len(work.training) + len(work.test)) / cores
    baseline = source.cost(run, work)
    return Cost(
        baseline.seconds | {REST: seconds},
        WORKFLOW_MEMORY + max(baseline.memory, STAGES_MEMORY * cores),
        baseline.disk + STORED * work.megapixels * len(labels) * source.needs_pixel_stages,
    )
