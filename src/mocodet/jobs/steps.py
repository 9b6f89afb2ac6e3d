"""A step is the detector at some stage: its detections in every image, and their out-of-fold figure."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mocodet.core import hdf5
from mocodet.core.protocols import PROTOCOLS
from mocodet.core.rows import Detections
from mocodet.jobs.annotations import read_images, read_truths
from mocodet.jobs.events import VERDICT
from mocodet.metrics.rows import class_figures, mean_figure

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Step:
    name: str
    detections: dict[str, Detections]
    out_of_fold: float  # the mean figure of the training images: the paper's delta
    by_class: dict[str, float]
    kept: bool = True  # if not, the detections and the figure are those of the step before


def load_step(path: Path) -> Step:
    return hdf5.load(path, "step", Step)


def measure(
    name: str, detections: dict[str, Detections], images: Path, boxes: Path, protocol: str, rival: Step | None
) -> Step:
    """Score each fold by itself, as each has its own models. A step must beat its `rival`, or is dropped."""
    fold, metric = read_images(images).fold, PROTOCOLS[protocol]
    members = fold == np.arange(fold.max() + 1)[:, None]
    figures = class_figures(detections, read_truths(boxes, detections), members, protocol)
    step = Step(name, detections, mean_figure(figures), figures)
    listing = ", ".join(f"{label} {figure:.1f}" for label, figure in figures.items())
    log.info("%s: out-of-fold %s %.2f (%s)", name, metric.measure, step.out_of_fold, listing, extra=VERDICT)
    if rival and not metric.sign * (step.out_of_fold - rival.out_of_fold) > 0:
        log.info("%s does not beat %.2f, and is dropped", name, rival.out_of_fold, extra=VERDICT)
        return replace(rival, name=name, kept=False)
    return step
