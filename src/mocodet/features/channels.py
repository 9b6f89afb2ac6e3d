"""The channels of a cell: FHOG's 32 and, for some models, 59 of LBP after them."""

import numpy as np

from mocodet.features import fhog, lbp

MIRROR = np.concatenate([fhog.MIRROR, fhog.CHANNELS + lbp.MIRROR])


def depth(with_lbp: bool) -> int:
    return fhog.CHANNELS + with_lbp * lbp.PATTERNS


def cells(image: np.ndarray, sizes: list[int], with_lbp: bool) -> list[np.ndarray]:
    """The (rows, columns, channel) features of a planar image, for each cell size."""
    gradients = fhog.gradients(image)
    levels = [fhog.pool(*gradients, size) for size in sizes]
    if with_lbp:
        return [np.dstack([own, lbp.lbp_cells(image, size)]) for own, size in zip(levels, sizes, strict=True)]
    return levels


def mirror(features: np.ndarray) -> np.ndarray:
    """Features, or a filter, of (..., rows, columns, channel) as seen in a mirror."""
    return features[..., ::-1, MIRROR[: features.shape[-1]]]
