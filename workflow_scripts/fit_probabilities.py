from dataclasses import replace
from pathlib import Path

from mocodet import hdf5
from mocodet.rescore.probability import Probability
from mocodet.workflow.job import run
from mocodet.workflow.steps import load_step
from mocodet.workflow.tables import read_images, read_truths


def job(out: Path, previous: Path, images: Path, boxes: Path, folds: int):
    before, fold = load_step(previous), read_images(images).fold
    stage = Probability.train(before.detections, read_truths(boxes, before.detections), fold, folds)
    step = replace(before, name="probability", detections=stage(before.detections, fold), kept=True)
    hdf5.save(out, model=stage, step=step)


run(job, snakemake)
