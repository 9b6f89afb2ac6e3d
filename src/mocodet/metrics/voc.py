"""Average precision by the rules of the PASCAL VOC devkit."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mocodet.core.boxes import CORNERS, area, intersection, iou
from mocodet.core.errors import InputError
from mocodet.core.rows import same_image

TRUE, FALSE, IGNORED = 1, 0, -1


def evaluate(
    detections: pd.DataFrame, boxes: pd.DataFrame, labels: Iterable[str], protocol: str = "voc07"
) -> dict[str, float]:
    """Each label's AP in percent: 0 without detections, NaN without a box that counts.

    Args:
        detections: A table with `image`, `label`, `score` and the corners, as `read_detections` gives it.
        boxes: The true boxes, such as a data set's `truth`.
        labels: The classes to score.
        protocol: `voc07` for 11-point AP, or `voc12` for the area under the curve.

    Example:
        evaluate(read_detections("test.csv"), test.truth, test.labels, "voc12")
    """
    result = {}
    for label in labels:
        found, truth = detections[detections["label"] == label], boxes[boxes["label"] == label]
        positives = int((~(_flag(truth, "difficult") | _flag(truth, "ignore"))).sum())
        result[label] = average_precision(found["score"], match(found, truth), positives, protocol)
    return result


def match(detections: pd.DataFrame, boxes: pd.DataFrame, min_overlap: float = 0.5) -> np.ndarray:
    """The outcome of each detection of one class: TRUE, FALSE or IGNORED.

    A detection claims the box that it overlaps most. The best-scoring claim on a box is true and
    the others are false; claims on a difficult box are ignored. Of equal scores, the smaller
    corners win. A false detection that lies mostly within an `ignore` region is ignored.
    """
    found = detections[CORNERS].to_numpy(np.float64)
    truth = boxes[CORNERS].to_numpy(np.float64)
    rows, columns = _same_image(detections["image"], boxes["image"])
    region = _flag(boxes, "ignore")[columns]
    outcomes = np.full(len(found), FALSE, np.int8)

    near, crowd = rows[region], columns[region]
    inside = intersection(found[near], truth[crowd])
    outcomes[near[(inside > 0) & (inside >= min_overlap * area(found[near]))]] = IGNORED

    rows, columns = rows[~region], columns[~region]
    overlap = iou(found.T.take(rows, axis=1).T, truth.T.take(columns, axis=1).T)  # faster by corner
    enough = overlap >= min_overlap
    rows, columns = rows[enough], columns[enough]
    claims = first_of_each(rows, order=np.argsort(-overlap[enough], kind="stable"))
    rows, columns = rows[claims], columns[claims]

    scores = detections["score"].to_numpy(np.float64)[rows]
    winners = first_of_each(columns, order=np.lexsort((*found[rows].T[::-1], -scores)))
    outcomes[rows[winners]] = TRUE
    outcomes[rows[_flag(boxes, "difficult")[columns]]] = IGNORED
    return outcomes


def average_precision(
    scores: ArrayLike,
    outcomes: ArrayLike,
    positives: float,
    protocol: str = "voc07",
    weights: ArrayLike | None = None,
) -> float:
    """AP in percent: the mean precision at 11 recalls (voc07), or the area under the curve (voc12)."""
    if protocol not in ("voc07", "voc12"):
        raise InputError(f"unknown protocol {protocol!r}: choose voc07 or voc12")
    if positives <= 0:
        return float("nan")
    hits, detections = tally(scores, outcomes, weights)
    envelope = np.maximum.accumulate((hits / detections)[::-1])[::-1]
    if protocol == "voc12":
        return float(100 * (np.diff(hits, prepend=0) * envelope).sum() / positives)
    # Whole numbers are compared, as a recall of 3/10 lies just below 3 * 0.1.
    reached = np.searchsorted(10 * hits, np.arange(11) * positives)
    return float(100 * np.append(envelope, 0)[reached].mean())


def tally(scores: ArrayLike, outcomes: ArrayLike, weights: ArrayLike | None = None) -> tuple[np.ndarray, ...]:
    """By falling threshold, how many detections are true, and how many count at all.

    Detections of equal score pass a threshold together, so their order does not matter.
    `weights` says how many times each detection counts.
    """
    scores, outcomes = np.asarray(scores), np.asarray(outcomes)
    weights = np.ones(len(scores)) if weights is None else np.asarray(weights, np.float64)
    counted = np.flatnonzero((outcomes != IGNORED) & (weights > 0))
    order = counted[np.argsort(scores[counted])[::-1]]
    thresholds = scores[order] != np.append(scores[order[1:]], np.nan)
    return tuple(np.cumsum(own[order])[thresholds] for own in (weights * (outcomes == TRUE), weights))


def _flag(boxes: pd.DataFrame, name: str) -> np.ndarray:
    return boxes[name].to_numpy(bool) if name in boxes else np.zeros(len(boxes), bool)


def _same_image(left: pd.Series, right: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """All pairs of row positions that name the same image, in ascending order."""
    codes, images = pd.factorize(right)
    order = np.argsort(codes, kind="stable")
    rows, columns = same_image(images.get_indexer(left), codes[order])
    return rows, order[columns]


def first_of_each(keys: np.ndarray, order: np.ndarray) -> np.ndarray:
    """For each distinct key, the position that comes first in `order`."""
    return order[np.unique(keys[order], return_index=True)[1]]
