from pathlib import Path

from mocodet import hdf5
from mocodet.rescore.class_context import ClassContext
from mocodet.settings import ClassContextSettings
from mocodet.workflow.job import run
from mocodet.workflow.steps import load_step, measure
from mocodet.workflow.tables import read_images, read_truths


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
