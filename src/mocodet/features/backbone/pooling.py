"""A box's learned features: the backbone's map, averaged in a grid in the box and in bands around it."""

import numpy as np

from mocodet.core.boxes import extent, mirror_shifts
from mocodet.core.kernels import kernel
from mocodet.features.regions import REGIONS as ALL_REGIONS

REGIONS = ALL_REGIONS[(ALL_REGIONS != (0, 0, 1, 1)).any(axis=1)]  # the whole box is the mean of its grid
_MIRRORED = mirror_shifts(REGIONS) + np.array([1, 0, 1, 0])


def pool(cells: np.ndarray, boxes: np.ndarray, mirrored: np.ndarray) -> np.ndarray:
    """int8 (box, region and channel). Boxes are shares of the image; a region beyond the image is 0.

    A mirrored component's regions go from right to left, but the image is not mirrored: one pass serves all.
    """
    rows, cols, depth = cells.shape
    regions = np.where(mirrored[:, None, None], _MIRRORED, REGIONS)
    corners = (np.tile(boxes[:, None, :2], 2) + regions * extent(boxes)[:, None]).clip(0, 1)
    x0, y0, x1, y1 = (corners.reshape(-1, 4) * (cols, rows, cols, rows)).T.copy()
    table = np.zeros((rows + 2, cols + 2, depth))
    table[1:-1, 1:-1] = cells.cumsum(axis=0, dtype=np.int32).cumsum(axis=1)
    return _means(table, x0, y0, x1, y1).reshape(len(boxes), len(REGIONS) * depth)


@kernel()
def _means(table: np.ndarray, x0: np.ndarray, y0: np.ndarray, x1: np.ndarray, y1: np.ndarray) -> np.ndarray:
    """An integral image that is read between its entries counts the share of a cell that a region covers."""
    out, total = np.empty((len(x0), table.shape[2]), np.int8), np.empty(table.shape[2])
    for n in range(len(out)):
        total[:] = 0
        for x, y, sign in ((x1[n], y1[n], 1), (x0[n], y0[n], 1), (x0[n], y1[n], -1), (x1[n], y0[n], -1)):
            for row, down in ((int(y), 1 - y % 1), (int(y) + 1, y % 1)):
                for col, across in ((int(x), 1 - x % 1), (int(x) + 1, x % 1)):
                    for c in range(len(total)):
                        total[c] += sign * down * across * table[row, col, c]
        gain = 1 / max((x1[n] - x0[n]) * (y1[n] - y0[n]), 1e-3)
        for c in range(len(total)):
            out[n, c] = np.rint(gain * total[c])
    return out
