"""A step is the detector at some stage: its detections in every image, and their out-of-fold mAP."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

from mocodet import hdf5
from mocodet.learn.folds import UNSEEN
from mocodet.metrics.rows import class_aps, mean_ap
from mocodet.rows import Detections
from mocodet.workflow.tables import read_images, read_truths

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Step:
    name: str
    detections: dict[str, Detections]
    delta: float
    kept: bool = True  # if not, the detections and delta are those of the step before


def load_step(path: Path) -> Step:
    return hdf5.load(path, "step", Step)


def measure(
    name: str, detections: dict[str, Detections], images: Path, boxes: Path, protocol: str, rival: Step | None
) -> Step:
    """Score the training images. A step that does not beat its `rival` is dropped."""
    aps = class_aps(detections, read_truths(boxes, detections), read_images(images).fold != UNSEEN, protocol)
    step = Step(name, detections, mean_ap(aps))
    log.info(
        "%s: mAP %.2f on the training images (%s)",
        name,
        step.delta,
        ", ".join(f"{k} {ap:.1f}" for k, ap in aps.items()),
    )
    if rival and not step.delta > rival.delta:
        log.info("%s does not beat %.2f, and is dropped", name, rival.delta)
        return replace(rival, name=name, kept=False)
    return step
