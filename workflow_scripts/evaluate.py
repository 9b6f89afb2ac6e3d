from pathlib import Path

from mocodet.core import hdf5
from mocodet.core.rows import Detections
from mocodet.jobs.steps import load_step, measure
from mocodet.settings import SuppressionSettings
from mocodet.stages.suppression import Suppression
from mocodet.workflow.job import run


def rescored(candidates, scores, calibration):
    with hdf5.open_file(candidates) as table, hdf5.open_file(scores) as stage:
        box = stage["box"] if "box" in stage else table["candidates/box"]
        found = Detections(table["candidates/image"][()], stage["score"][()], box[()])
    return found[~hdf5.load(calibration, "hidden")]


def job(
    out: Path,
    name: str,
    labels: list[str],
    candidates: list[Path],
    images: Path,
    boxes: Path,
    protocol: str,
    scores: list[Path] | None = None,
    calibration: list[Path] | None = None,
    suppression: SuppressionSettings | None = None,
    rival: Path | None = None,
):
    if scores:
        found = map(Suppression(suppression), map(rescored, candidates, scores, calibration))
    else:
        found = (hdf5.load(path, "detections", Detections) for path in candidates)
    detections = dict(zip(labels, found, strict=True))
    hdf5.save(out, step=measure(name, detections, images, boxes, protocol, rival and load_step(rival)))


run(job, snakemake)
