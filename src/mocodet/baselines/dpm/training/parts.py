"""The first parts: pieces of the enlarged root that cover its strongest positive weights."""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import zoom

from mocodet.baselines.dpm.correlation import SIZE
from mocodet.baselines.dpm.model import Component

NORM, STIFFNESS = 0.1, 0.01
SWEEPS = 10


def with_parts(component: Component, count: int) -> Component:
    enlarged = zoom(component.root, (2, 2, 1), order=3, mode="nearest", grid_mode=True)
    anchors = cover(np.square(np.maximum(enlarged, 0)).sum(axis=2), count)
    parts = np.array([enlarged[y : y + SIZE, x : x + SIZE] for y, x in anchors])
    norms = np.sqrt(np.square(parts).sum(axis=(1, 2, 3), keepdims=True))
    return replace(
        component,
        parts=parts * (NORM / np.maximum(norms, 1e-9)),
        anchors=anchors,
        deformation=np.tile([STIFFNESS, 0.0], (count, 2, 1)),
        box_weights=np.zeros((2 * count + 3, 4)),
    )


def cover(energy: np.ndarray, count: int) -> np.ndarray:
    """(part, 2) corners. Each part in turn takes the most energy that the others leave uncovered."""
    anchors: dict[int, tuple[int, ...]] = {}
    for _, part in np.ndindex(SWEEPS, count):
        anchors.pop(part, None)
        left = energy.copy()
        for y, x in anchors.values():
            left[y : y + SIZE, x : x + SIZE] *= 0.01  # not 0, so that spare parts spread out too
        sums = sliding_window_view(left, (SIZE, SIZE)).sum(axis=(2, 3))
        anchors[part] = divmod(int(sums.argmax()), sums.shape[1])
    return np.array(list(anchors.values()))
