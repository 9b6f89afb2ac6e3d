"""Response maps and the MOCO descriptor, for the scores of any sliding-window detector."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from mocodet.core.errors import InputError
from mocodet.core.grids import Grid, squash
from mocodet.learners.folds import generator
from mocodet.moco.descriptor import Moco
from mocodet.moco.maps import neighbourhoods
from mocodet.settings import Lattice, MocoSettings


@dataclass(frozen=True)
class ResponseMaps:
    """Grey images from fine to coarse. Cell (y, x) of level k is centred on pixel (y, x) times `pitch[k]`."""

    levels: list[np.ndarray]
    pitch: np.ndarray


@dataclass(frozen=True)
class _AnyGrid(Grid):
    """`size` holds each level's shape."""

    @cached_property
    def shapes(self) -> np.ndarray:
        return self.size


def response_maps(
    scores: Sequence[ArrayLike], pitch: ArrayLike, threshold: float = 0.0, unit: float = 1.0
) -> ResponseMaps:
    """Score maps as grey images, by the paper's Eq. 1: 255 / (1 + exp(-1.5 (score - threshold) / unit)).

    `scores` has a 2-D array for each level of a pyramid, from fine to coarse, indexed by window centre,
    with -inf where there is no window. `pitch` is each level's pixels a cell.

    >>> response_maps([[[0.0, 9.0]]], pitch=[8]).levels[0].tolist()
    [[128, 255]]
    """
    levels, pitch = [np.asarray(level, float) for level in scores], np.asarray(pitch, float)
    if not levels or any(level.ndim != 2 or np.isnan(level).any() for level in levels):
        raise InputError("scores must be a list of 2-D arrays without NaN, one for each level")
    if pitch.shape != (len(levels),) or not (pitch > 0).all() or unit <= 0:
        raise InputError("pitch must have a positive number for each level, and unit must be positive")
    return ResponseMaps([np.rint(squash((own - threshold) / unit)).astype(np.uint8) for own in levels], pitch)


def moco_descriptor(
    maps: ResponseMaps,
    cells: ArrayLike,
    lattice: Lattice | None = None,
    settings: MocoSettings | None = None,
    seed: int = 0,
) -> np.ndarray:
    """A float32 row for each of the (n, 3) `cells`, which are level, row and column.

    The maps are smoothed, and read on the `lattice` around the cell; they are 0 beyond their edges.
    By default a row has 125 grey values (0th order), 512 comparisons (1st order) and 378 products (high
    order). Equal `seed`s compare the same pairs of points.

    >>> maps = response_maps([np.zeros((30, 40)), np.zeros((28, 37))], pitch=[8, 8.6])
    >>> moco_descriptor(maps, [(0, 15, 20)]).shape
    (1, 1015)
    """
    where, lattice = np.asarray(cells), lattice or Lattice()
    whole = where.ndim == 2 and where.shape[1] == 3 and where.dtype.kind in "iu"
    if not whole or not np.isin(where[:, 0], range(len(maps.levels))).all():
        raise InputError(
            f"cells must be (n, 3) integers: a level below {len(maps.levels)}, a row and a column"
        )
    grid = _AnyGrid(np.array([level.shape for level in maps.levels]), maps.pitch)
    flat = np.concatenate([level.ravel() for level in maps.levels])
    moco = Moco.draw(settings or MocoSettings(), lattice, generator(seed, "pairs"))
    codes = moco.encode(
        neighbourhoods(grid, [flat], where.astype(np.int64), lattice), np.zeros(len(where), bool)
    )
    return moco.decode(codes[:, 0], np.arange(moco.width))
