"""The pairs of lattice points whose comparisons are the 1st-order context (section 2.2.2)."""

import numpy as np

from mocodet.core.errors import InputError
from mocodet.settings import Lattice, MocoSettings


def draw_pairs(lattice: Lattice, settings: MocoSettings, rng: np.random.Generator) -> np.ndarray:
    """(pair, 2, 3) offsets from the centre in level, y and x. A pair's two points differ."""
    shape = np.array(lattice.shape)
    if shape.prod() == 1:
        raise InputError("a lattice of one point has no pairs to compare")
    if settings.arrangement == "polar":
        return _polar(shape // 2, settings.pairs)

    # The distribution is cut to the lattice, which is what redrawing outliers gives.
    points = np.indices(lattice.shape).reshape(3, -1).T - shape // 2
    density = np.ones(len(points))
    if settings.arrangement == "gaussian":
        density = np.exp(-((points / shape) ** 2).sum(axis=1) / (2 * settings.variance))
    return points[
        [rng.choice(len(points), 2, replace=False, p=density / density.sum()) for _ in range(settings.pairs)]
    ]


def _polar(radius: np.ndarray, count: int) -> np.ndarray:
    """The centre against four shells of evenly spread directions."""
    turn = np.arange(count)
    height = 1 - (2 * turn + 1) / count
    angle, ring = turn * np.pi * (3 - np.sqrt(5)), np.sqrt(1 - height**2)
    offsets = (
        np.column_stack([height, ring * np.sin(angle), ring * np.cos(angle)])
        * (turn[:, None] % 4 + 1)
        / 4
        * radius
    )
    ends = (np.sign(offsets) * np.ceil(np.abs(offsets))).astype(np.int64)
    return np.stack([np.zeros_like(ends), ends], axis=1)
