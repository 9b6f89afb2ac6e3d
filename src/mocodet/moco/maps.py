"""Response maps: a detector's scores as grey images, one for each level, indexed by window centre."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit

from mocodet.settings import Lattice

ALPHA = -1.5


def squash(scores: np.ndarray) -> np.ndarray:
    """Eq. 1, for scores measured from the threshold: grey values in 0..255."""
    with np.errstate(over="ignore"):
        return 255 / (1 + np.exp(ALPHA * scores))


@dataclass(frozen=True)
class Grid:
    """The cells of an image's maps. Cell (row, column) of a level is centred on that multiple of its pitch."""

    size: np.ndarray  # the image's height and width
    pitch: np.ndarray  # pixels a cell, for each level

    @cached_property
    def shapes(self) -> np.ndarray:
        return (self.size / self.pitch[:, None]).astype(np.int64) + 2

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each level begins in a flat map, and where the last one ends."""
        return np.concatenate([[0], np.cumsum(self.shapes.prod(axis=1))])

    def level(self, flat: np.ndarray, level: int) -> np.ndarray:
        return flat[self.starts[level] : self.starts[level + 1]].reshape(self.shapes[level])

    def align(self, cells: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """(n, offset, 3): the cells that many levels away with the same centres. Missing levels are -1."""
        levels = cells[:, :1] + offsets
        exists = (levels >= 0) & (levels < len(self.pitch))
        ratio = self.pitch[cells[:, :1]] / self.pitch[np.where(exists, levels, 0)]
        centres = np.rint(cells[:, None, 1:] * ratio[..., None]).astype(np.int64)
        return np.dstack([np.where(exists, levels, -1), centres])


def neighbourhoods(grid: Grid, flat: np.ndarray, cells: np.ndarray, lattice: Lattice) -> np.ndarray:
    """(n, level, row, column): the smoothed map on the lattice around each cell. Beyond the map it is 0."""
    centres = grid.align(cells, lattice.level_offsets)
    return smooth(_patches(flat, grid.starts, grid.shapes, centres, *lattice.reach), lattice)


def smooth(patches: np.ndarray, lattice: Lattice) -> np.ndarray:
    """From (..., rows, columns) patches of `lattice.reach` around their centre to uint8 lattice values."""
    along_y, along_x = lattice.smoothers
    rows = (patches.reshape(-1, patches.shape[-1]) @ along_x.T).reshape(*patches.shape[:-1], len(along_x))
    return np.rint(along_y @ rows).astype(np.uint8)


@njit(cache=True, nogil=True)
def _patches(
    flat: np.ndarray, starts: np.ndarray, shapes: np.ndarray, centres: np.ndarray, dy: int, dx: int
) -> np.ndarray:
    out = np.zeros((centres.shape[0], centres.shape[1], 2 * dy + 1, 2 * dx + 1), np.float32)
    for n, k in np.ndindex(centres.shape[:2]):
        level, top, left = centres[n, k, 0], centres[n, k, 1] - dy, centres[n, k, 2] - dx
        if level >= 0:
            rows, cols = shapes[level]
            for y in range(max(top, 0), min(top + 2 * dy + 1, rows)):
                for x in range(max(left, 0), min(left + 2 * dx + 1, cols)):
                    out[n, k, y - top, x - left] = flat[starts[level] + y * cols + x]
    return out
