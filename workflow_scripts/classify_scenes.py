from pathlib import Path

import numpy as np

from mocodet.core import hdf5
from mocodet.jobs.labels import read_images, read_truths
from mocodet.stages.appearance import linear_scores, train_scenes
from mocodet.workflow.job import run


def job(
    out: Path,
    shards: list[Path],
    labels: list[str],
    images: Path,
    boxes: Path,
    folds: int,
    l2: float,
    scale: float,
):
    fold = read_images(images).fold
    vectors = hdf5.Stacked([hdf5.open_file(path)["scenes"] for path in shards])
    present = [np.isin(np.arange(len(fold)), truth.image) for truth in read_truths(boxes, labels).values()]
    models = train_scenes(vectors, np.column_stack(present), fold, folds, l2, scale)
    hdf5.save(out, labels=labels, model=models, scores=linear_scores(models, vectors, fold))


run(job, snakemake)
