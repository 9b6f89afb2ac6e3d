from dataclasses import replace
from pathlib import Path

from mocodet.core import hdf5
from mocodet.jobs.labels import read_images, read_truths
from mocodet.jobs.steps import load_step
from mocodet.stages.probability import Probability
from mocodet.workflow.job import run


def job(out: Path, previous: Path, images: Path, boxes: Path, folds: int):
    before, fold = load_step(previous), read_images(images).fold
    stage = Probability.train(before.detections, read_truths(boxes, before.detections), fold, folds)
    step = replace(before, name="probability", detections=stage(before.detections, fold), kept=True)
    hdf5.save(out, model=stage, step=step)


run(job, snakemake)
