"""Uniform local binary patterns: which of a pixel's eight neighbours are brighter than it."""

import numpy as np

from mocodet.features.fhog import histograms

PATTERNS = 59  # 58 with at most two changes around the ring, and one for all others
WEIGHT = 0.5  # of a cell's histogram beside its FHOG

_RING = [(0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0)]
_IS_UNIFORM = np.array([(code ^ (code >> 1 | (code & 1) << 7)).bit_count() <= 2 for code in range(256)])
_PATTERN = np.where(_IS_UNIFORM, np.cumsum(_IS_UNIFORM) - 1, PATTERNS - 1).astype(np.uint8)


def _mirrored_patterns() -> np.ndarray:
    codes = np.unique(_PATTERN, return_index=True)[1].astype(np.uint8)
    bits = np.unpackbits(codes[:, None], axis=1)[:, [_RING.index((y, 2 - x)) for y, x in _RING]]
    return _PATTERN[np.packbits(bits)].astype(np.int64)


MIRROR = _mirrored_patterns()


def uniform_patterns(grey: np.ndarray) -> np.ndarray:
    """The pattern, 0 to 58, of each inner pixel of (..., rows, columns) images."""
    centre = grey[..., 1:-1, 1:-1]
    codes = np.zeros(centre.shape, np.uint8)
    for y, x in _RING:
        codes += codes
        codes += grey[..., y : y + centre.shape[-2], x : x + centre.shape[-1]] > centre
    return _PATTERN.take(codes)


def lbp_cells(image: np.ndarray, cell: int) -> np.ndarray:
    """(rows, columns, 59): the square roots of the patterns' shares in FHOG's cells of a planar image."""
    grey = (image.sum(axis=0) / 3).astype(np.uint8)  # whole grey levels, so that flat regions stay flat
    patterns = uniform_patterns(np.pad(grey, 1, mode="edge"))
    shares = np.full(patterns.shape, (WEIGHT / cell) ** 2, np.float32)
    return np.sqrt(histograms(shares, patterns, cell, PATTERNS)[1:-1, :, 1:-1]).transpose(0, 2, 1)
