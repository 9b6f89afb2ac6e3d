"""A large image's response maps, put together from those of its tiles."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from mocodet.core.grids import Grid
from mocodet.features.tiles import Tile
from mocodet.moco.public import ResponseMaps

OWN_PITCHES = 3.9  # a pass gives the levels of its first two octaves, whose windows fit the tiles' overlap
DISTINCT = 1.02  # two levels' pitches differ by more than this factor


def mosaic(tiles: Sequence[Tile], maps: Sequence[ResponseMaps]) -> ResponseMaps:
    """Each level is from the finest pass that has it, and each cell is the nearest one of its own tile."""
    if tiles[0].is_alone:
        return maps[0]
    size, levels, pitches = np.array(tiles[-1].size), [], [0.0]
    for _, members in groupby(zip(tiles, maps, strict=True), key=lambda pair: pair[0].sides):
        pieces = list(members)
        first, offered = pieces[0][0], pieces[0][1].pitch  # the tiles of a pass have the same levels
        limit = np.inf if first is tiles[-1] else OWN_PITCHES * offered[0]
        for level in np.flatnonzero((offered > DISTINCT * pitches[-1]) & (offered < limit)):
            pitches.append(offered[level])
            levels.append(np.zeros(Grid(size, offered[[level]]).shapes[0], np.uint8))
            for tile, own in pieces:
                _paste(levels[-1], own.levels[level], tile, offered[level])
    return ResponseMaps(levels, np.array(pitches[1:]))


def _paste(whole: np.ndarray, piece: np.ndarray, tile: Tile, pitch: float) -> None:
    targets, sources = [], []
    for axis, coordinate in enumerate((1, 0)):  # rows are y, a box's second coordinate
        centres = pitch * np.arange(whole.shape[axis])
        cells = np.flatnonzero((centres >= tile.core[coordinate]) & (centres < tile.core[coordinate + 2]))
        nearest = np.rint(cells - tile.window[coordinate] / pitch).astype(int)
        targets.append(cells)
        sources.append(nearest.clip(0, piece.shape[axis] - 1))
    whole[np.ix_(*targets)] = piece[np.ix_(*sources)]
