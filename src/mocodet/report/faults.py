"""What a detector gets wrong, and what its labels may have got wrong."""

from collections.abc import Mapping

import numpy as np

from mocodet.core.boxes import claim
from mocodet.core.overlaps import overlapping
from mocodet.core.rows import Detections, Truth
from mocodet.metrics.rows import outcomes
from mocodet.metrics.voc import TRUE, first_of_each

TOUCHING = 0.1  # the IoU at which a false detection is blamed on an object
KINDS = ["localisation", "similar class", "background"]


def nearest(found: Detections, truth: Truth) -> tuple[np.ndarray, np.ndarray]:
    """Each detection's greatest overlap with a box, and that box's row if it overlaps any."""
    rows, columns = overlapping(found, truth)
    overlap = claim(found.box[rows], truth.box[columns], truth.ignore[columns])
    best = first_of_each(rows, order=np.argsort(-overlap, kind="stable"))
    overlaps, boxes = np.zeros(len(found)), np.zeros(len(found), np.int64)
    overlaps[rows[best]], boxes[rows[best]] = overlap[best], columns[best]
    return overlaps, boxes


def kinds(found: Detections, label: str, truths: Mapping[str, Truth]) -> np.ndarray:
    """For false detections, which of KINDS: on an object of the class, on one of another, or on none."""
    touches = {other: nearest(found, truth)[0] >= TOUCHING for other, truth in truths.items()}
    return np.select([touches[label], np.any(list(touches.values()), axis=0)], [0, 1], 2)


def unlabelled(found: Detections, truth: Truth) -> Detections:
    """Likely missing labels: away from every box, and scoring above most of the objects that have one."""
    hits = np.sort(found.score[outcomes(found, truth) == TRUE])[::-1]
    typical = np.append(hits, np.inf)[len(hits) // 2]
    return found[(found.score >= typical) & (nearest(found, truth)[0] < TOUCHING)]
