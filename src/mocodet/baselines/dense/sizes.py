"""The size at which the dense baseline sees images: larger where its objects are small."""

import numpy as np

from mocodet.baselines.dense.cells import CELL, WINDOW
from mocodet.features.working_size import MAX_ZOOM, SMALL, WorkingSize

USUAL = 0.16  # megapixels, or 625 cells
LEAST_SIDE = 1.25  # cells, for a class's small objects
RUNG = 2**0.5  # megapixels go in steps of this factor, so that a few more images rarely change them
WHOLE, TILE = 2.0, 3 * WINDOW * CELL
TINY = 1 / 8  # of an image's side


def suited_size(sides: np.ndarray, megapixels: np.ndarray, labels: np.ndarray) -> WorkingSize:
    """From each object: the square root of its area, its image's megapixels, and its class."""
    needs = megapixels * np.minimum(LEAST_SIDE * CELL / sides, MAX_ZOOM) ** 2
    # Classes count by the root of their objects, so that a rare and tiny one cannot set the size alone.
    _, classes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    needed = np.quantile(needs, 1 - SMALL, weights=counts[classes] ** -0.5, method="inverted_cdf")
    size = round(USUAL * RUNG ** max(round(np.log(needed / USUAL) / np.log(RUNG)), 0), 2)
    # Where even the large objects are tiny, a larger image is taken to hold more of them and not larger ones.
    is_survey = np.quantile(sides / (1000 * np.sqrt(megapixels)), 0.95) < TINY
    least_zoom = float(np.sqrt(size / megapixels.max())) if is_survey else 0.0
    return WorkingSize(MAX_ZOOM, float(size), least_zoom, WHOLE, TILE)
