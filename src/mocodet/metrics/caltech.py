"""The Caltech Pedestrian benchmark's miss rate against false positives per image (FPPI)."""

import numpy as np
import pandas as pd

from mocodet.core.boxes import CORNERS, area, intersection, iou
from mocodet.core.protocols import REASONABLE, Subset
from mocodet.core.rows import Detections, Truth, same_image
from mocodet.metrics.voc import FALSE, IGNORED, TRUE, tally

ASPECT, OVERLAP = 0.41, 0.5
LEEWAY = 1.25  # detections count if their height is within this factor of the subset's
REFERENCE_FPPI = 10 ** np.linspace(-2, 0, 9)


def evaluate(
    detections: pd.DataFrame,
    boxes: pd.DataFrame,
    label: str,
    images: int,
    subset: Subset,
    height_scale: float,
) -> tuple[np.ndarray, np.ndarray]:
    """One label's `curve`. `boxes` go by image; those with a `visibility` count if it is the subset's."""
    detections, boxes = (table[table["label"] == label] for table in (detections, boxes))
    numbers, names = pd.factorize(boxes["image"])
    hard = ~boxes["visibility"].between(*subset.visibility) if "visibility" in boxes else boxes["difficult"]
    truth = Truth(numbers, boxes[CORNERS].to_numpy(), hard.to_numpy(), boxes["ignore"].to_numpy())
    corners = standardised(detections[CORNERS].to_numpy(), height_scale)
    found = Detections(names.get_indexer(detections["image"]), detections["score"].to_numpy(), corners)
    return curve(found.score, match(found, truth, subset), targets(truth, subset).sum(), images)


def targets(truth: Truth, subset: Subset = REASONABLE) -> np.ndarray:
    """The boxes that must be found. All others are regions to ignore."""
    height = _heights(truth.box)
    return truth.counts & (height >= subset.heights[0]) & (height < subset.heights[1])


def standardised(boxes: np.ndarray, height_scale: float = 1) -> np.ndarray:
    """Boxes of the benchmark's aspect, with the same centres."""
    half = height_scale * _heights(boxes)[:, None] / 2
    return np.tile(boxes[:, :2] + boxes[:, 2:], 2) / 2 + half * (-ASPECT, -1, ASPECT, 1)


def match(found: Detections, truth: Truth, subset: Subset = REASONABLE) -> np.ndarray:
    """TRUE, FALSE or IGNORED. By falling score, a detection takes the free target that it overlaps most."""
    boxes, wanted = standardised(found.box), targets(truth, subset)
    low, high = subset.heights
    counted = (_heights(boxes) >= low / LEEWAY) & (_heights(boxes) < high * LEEWAY)
    outcomes = np.where(counted, FALSE, IGNORED).astype(np.int8)

    rows, columns = same_image(found.image, truth.image)
    inside = intersection(boxes[rows], truth.box[columns]) >= OVERLAP * area(boxes[rows])
    outcomes[rows[inside & ~wanted[columns]]] = IGNORED

    overlap = iou(boxes[rows], standardised(truth.box)[columns])
    pairs = np.flatnonzero((overlap >= OVERLAP) & wanted[columns] & counted[rows])
    pairs = pairs[np.lexsort((-columns[pairs], -overlap[pairs], rows[pairs], -found.score[rows[pairs]]))]
    for row, column in zip(rows[pairs], columns[pairs], strict=True):
        if wanted[column] and outcomes[row] != TRUE:
            outcomes[row], wanted[column] = TRUE, False
    return outcomes


def curve(
    scores: np.ndarray, outcomes: np.ndarray, objects: float, images: float, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """FPPI and the miss rate in percent, by falling threshold, from before the first detection."""
    hits, detections = (np.append(0, counts) for counts in tally(scores, outcomes, weights))
    return (detections - hits) / images, 100 * (1 - hits / (objects or np.nan))


def reference_rates(fppi: np.ndarray, miss_rates: np.ndarray) -> np.ndarray:
    return miss_rates[np.searchsorted(fppi, REFERENCE_FPPI, "right") - 1]


def log_average(fppi: np.ndarray, miss_rates: np.ndarray) -> float:
    return float(np.exp(np.log(np.maximum(reference_rates(fppi, miss_rates), 1e-8)).mean()))


def _heights(boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, 3] - boxes[:, 1]).round(9)  # a height of 50 stays 50 whatever the box's top
