from pathlib import Path

from mocodet.core import hdf5
from mocodet.jobs.labels import read_images, read_truths
from mocodet.jobs.steps import load_step, measure
from mocodet.learners.folds import generator
from mocodet.settings import TopicContextSettings
from mocodet.stages.topic_context import TopicContext
from mocodet.workflow.job import run


def job(
    out: Path,
    previous: Path,
    images: Path,
    boxes: Path,
    folds: int,
    protocol: str,
    optional: bool,
    settings: TopicContextSettings,
    seed: int,
):
    before, fold = load_step(previous), read_images(images).fold
    truths = read_truths(boxes, before.detections)
    stage = TopicContext.train(before.detections, truths, fold, folds, settings, generator(seed, "topics"))
    found = stage(before.detections, fold)
    hdf5.save(
        out,
        model=stage,
        step=measure("topic-context", found, images, boxes, protocol, before if optional else None),
    )


run(job, snakemake)
