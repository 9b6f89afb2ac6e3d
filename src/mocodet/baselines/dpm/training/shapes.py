"""What the boxes say of a model's shape: its aspect groups, their roots' sizes and the number of parts."""

import numpy as np

from mocodet.baselines.dpm.training.settings import Architecture
from mocodet.core.boxes import area
from mocodet.features.working_size import LEAST, SMALL

OBJECTS_PER_VIEW = 40
LEAST_CELLS = LEAST**2  # a root for small objects; for smaller ones the image is enlarged
MIN_SIDE, MAX_SIDE = 3, 24  # in cells; a part covers 3 x 3
CELLS_PER_PART = 6


def aspect_groups(boxes: np.ndarray, architecture: Architecture) -> np.ndarray:
    """Each box's view: groups of equal size from wide to tall, as many as get roots of different sizes."""
    ranks = np.argsort(np.argsort(_aspects(boxes), kind="stable"))
    for views in range(min(len(boxes) // OBJECTS_PER_VIEW, architecture.views), 1, -1):
        groups = ranks * views // len(boxes)
        if len({tuple(root_size(boxes[groups == view], architecture)) for view in range(views)}) == views:
            return groups
    return np.zeros_like(ranks)


def root_size(boxes: np.ndarray, architecture: Architecture) -> np.ndarray:
    """The rows and columns that a view's objects cover in its root."""
    small, typical = np.quantile(area(boxes), [SMALL, 0.5]) / architecture.cell**2
    # A few small objects are given up for a detailed root, but not the typical ones.
    least = max(min(0.6 * architecture.cells, 0.75 * typical), LEAST_CELLS)
    cells, aspect = min(max(small, least), architecture.cells), np.median(_aspects(boxes))
    sides = np.sqrt(cells * np.array([aspect, 1 / aspect]))
    return np.rint(sides * max(MIN_SIDE / sides.min(), 1)).clip(max=MAX_SIDE).astype(np.int64)


def part_count(root_sizes: np.ndarray, most: int) -> int:
    return min(most, -(-int(root_sizes.prod(axis=1).min()) // CELLS_PER_PART))


def _aspects(boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, 3] - boxes[:, 1]) / (boxes[:, 2] - boxes[:, 0])
