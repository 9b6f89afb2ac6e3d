"""A run's metric, AP or miss rate, on the detector's own tables, whose images are numbered."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from mocodet.core.boxes import CORNERS
from mocodet.core.rows import Detections, Truth
from mocodet.metrics import caltech, voc


def outcomes(found: Detections, truth: Truth, protocol: str = "voc07") -> np.ndarray:
    if protocol == "caltech":
        return caltech.match(found, truth)
    detections = pd.DataFrame(found.box, columns=CORNERS).assign(image=found.image, score=found.score)
    boxes = pd.DataFrame(truth.box, columns=CORNERS).assign(
        image=truth.image, difficult=truth.difficult, ignore=truth.ignore
    )
    return voc.match(detections, boxes)


def targets(truth: Truth, protocol: str) -> Truth:
    """The boxes that must be found."""
    return truth[caltech.targets(truth) if protocol == "caltech" else truth.counts]


def figures(found: Detections, truth: Truth, weights: np.ndarray, protocol: str) -> list[float]:
    """One class's figure, in percent, for each row of `weights`: how many times each image counts."""
    found = found[weights.sum(axis=0)[found.image] > 0]
    order = np.argsort(found.score)  # once, which makes each later sort quick
    outcome, found, objects = outcomes(found, truth, protocol)[order], found[order], targets(truth, protocol)

    def figure(times: np.ndarray) -> float:
        count, counts = times[objects.image].sum(), times[found.image]
        if protocol == "caltech":
            return caltech.log_average(*caltech.curve(found.score, outcome, count, times.sum(), counts))
        return voc.average_precision(found.score, outcome, count, protocol, counts)

    return [figure(times) for times in weights]


def class_figures(
    found: Mapping[str, Detections], truths: Mapping[str, Truth], scored: np.ndarray, protocol: str
) -> dict[str, float]:
    """Each class's figure on the images for which `scored` is true, or the mean over its rows."""
    sets = np.atleast_2d(scored)
    return {label: _mean(figures(own, truths[label], sets, protocol)) for label, own in found.items()}


def mean_figure(by_class: Mapping[str, float]) -> float:
    return _mean(list(by_class.values()))


def _mean(figures: list[float]) -> float:
    """Where there are no objects there is no figure, and it is left out."""
    return float(pd.Series(figures, dtype=float).mean())
