from pathlib import Path

from mocodet.core import hdf5
from mocodet.jobs.labels import read_images, read_truths
from mocodet.jobs.steps import load_step, measure
from mocodet.settings import ClassContextSettings
from mocodet.stages.class_context import ClassContext
from mocodet.workflow.job import run


def job(
    out: Path,
    previous: Path,
    images: Path,
    boxes: Path,
    folds: int,
    protocol: str,
    optional: bool,
    settings: ClassContextSettings,
):
    before, table = load_step(previous), read_images(images)
    truths = read_truths(boxes, before.detections)
    stage = ClassContext.train(before.detections, truths, table.size, table.fold, folds, settings.l2)
    found = stage(before.detections, table.size, table.fold)
    hdf5.save(
        out,
        model=stage,
        step=measure("class-context", found, images, boxes, protocol, before if optional else None),
    )


run(job, snakemake)
