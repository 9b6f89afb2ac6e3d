"""The cells of an image's response maps, their grey values, and their smoothing."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mocodet.settings import Lattice

ALPHA = -1.5
WINDOW = 9  # the side of a typical window, in cells


def squash(scores: np.ndarray) -> np.ndarray:
    """Eq. 1, for scores measured from the threshold: grey values in 0..255."""
    with np.errstate(over="ignore"):
        return 255 / (1 + np.exp(ALPHA * scores))


@dataclass(frozen=True)
class Grid:
    """The cells of an image's maps. Cell (row, column) of a level is centred at that times its pitch."""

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

    def locate(self, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each box's cell, on the level where it is nearest to a window's size, and its rows and columns."""
        sides = (boxes[:, 2:] - boxes[:, :2]).clip(min=1)[:, ::-1]
        level = np.abs(np.log(np.sqrt(sides.prod(axis=1))[:, None] / WINDOW / self.pitch)).argmin(axis=1)
        centre, pitch = (boxes[:, 2:] + boxes[:, :2])[:, ::-1] / 2, self.pitch[level, None]
        cell = np.column_stack([level, np.rint(centre / pitch)])
        return cell.astype(np.int32), np.rint(sides / pitch).clip(max=2**14).astype(np.int16)


def smooth(patches: np.ndarray, lattice: Lattice) -> np.ndarray:
    """From (..., rows, columns) patches of `lattice.reach` around their centre to uint8 lattice values."""
    along_y, along_x = lattice.smoothers
    rows = (patches.reshape(-1, patches.shape[-1]) @ along_x.T).reshape(*patches.shape[:-1], len(along_x))
    return np.rint(along_y @ rows).astype(np.uint8)
