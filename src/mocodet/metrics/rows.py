"""The VOC metric on the detector's own tables, whose images are numbered."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from mocodet.metrics import voc
from mocodet.metrics.overlap import CORNERS
from mocodet.rows import Detections, Truth


def outcomes(found: Detections, truth: Truth) -> np.ndarray:
    detections = pd.DataFrame(found.box, columns=CORNERS).assign(image=found.image, score=found.score)
    boxes = pd.DataFrame(truth.box, columns=CORNERS).assign(
        image=truth.image, difficult=truth.difficult, ignore=truth.ignore
    )
    return voc.match(detections, boxes)


def class_aps(
    found: Mapping[str, Detections], truths: Mapping[str, Truth], scored: np.ndarray, protocol: str
) -> dict[str, float]:
    """Each class's AP, in percent, on the images for which `scored` is true."""
    result = {}
    for label, detections in found.items():
        own, truth = detections[scored[detections.image]], truths[label]
        result[label] = voc.average_precision(
            own.score, outcomes(own, truth), int(truth.counts.sum()), protocol
        )
    return result


def mean_ap(aps: Mapping[str, float]) -> float:
    """A class without objects has no AP, and is left out."""
    return float(pd.Series(aps, dtype=float).mean())
