"""A window as a row of bytes, and a component as weights on such rows.

A row holds the root's cells, each part's cells, for each part and axis the displacement's square and the
displacement plus 4, and the octave. A mirrored component's window is mirrored back: a pair shares its rows.
"""

from dataclasses import replace

import numpy as np

from mocodet.baselines.dpm.correlation import SIZE
from mocodet.baselines.dpm.deformation import RADIUS
from mocodet.baselines.dpm.model import Component
from mocodet.baselines.dpm.training.images import UNIT
from mocodet.baselines.dpm.windows import Scan, Windows
from mocodet.core.kernels import kernel
from mocodet.features.channels import MIRROR
from mocodet.features.fhog import TRUNCATION
from mocodet.features.pyramid import Pyramid
from mocodet.learners.svm import Columns

DEFORMATION_PENALTY = 10
MIN_STIFFNESS = 0.001


def columns(component: Component) -> Columns:
    filters, springs = component.root.size + component.parts.size, component.deformation.size
    freedom = np.repeat([UNIT**-2, 1 / DEFORMATION_PENALTY, 1], [filters, springs, 1]).astype(np.float32)
    ceiling = np.full_like(freedom, np.inf)
    ceiling[filters:-1:2] = -MIN_STIFFNESS
    return Columns(freedom, ceiling)


def with_weights(component: Component, weights: np.ndarray, bias: float) -> Component:
    """The component that scores a window as `weights` and `bias` score its row."""
    sizes = component.root.size, component.parts.size, component.deformation.size
    root, parts, springs, (prior,) = np.split(weights, np.cumsum(sizes))
    deformation = springs.reshape(component.deformation.shape) * (-1.0, 1.0)
    return replace(
        component,
        root=UNIT * root.reshape(component.root.shape),
        parts=UNIT * parts.reshape(component.parts.shape),
        deformation=deformation,
        bias=bias + RADIUS * deformation[..., 1].sum() + np.array([0, prior]),
    )


def window_rows(
    scan: Scan, pyramid: Pyramid, windows: Windows, displacements: np.ndarray
) -> list[np.ndarray]:
    """`pyramid` holds the bytes that were scanned."""
    model, padding = scan.scorer.model, scan.scorer.layout.padding
    roots, parts = windows.corner[:, None] - padding, scan.anchors(windows) + displacements - padding
    octaves, rows = model.octave(pyramid.scales[windows.level, None]), []
    for n, (index, level) in enumerate(zip(windows.component, windows.level, strict=True)):
        component = model.components[index]
        flip = component.mirrored
        moves = displacements[n] * (1, -1 if flip else 1)
        pieces = [
            _cut(pyramid.levels[level], roots[n], component.root.shape[0], component.root.shape[1], flip),
            _cut(pyramid.levels[level - pyramid.interval], parts[n], SIZE, SIZE, flip),
            np.dstack([moves**2, moves + RADIUS]).ravel(),
            octaves[n],
        ]
        rows.append(np.concatenate(pieces, dtype=np.uint8, casting="unsafe"))
    return rows


@kernel()
def _cut(level: np.ndarray, corners: np.ndarray, rows: int, cols: int, flip: bool) -> np.ndarray:
    height, width, depth = level.shape
    out = np.zeros((len(corners), rows, cols, depth), np.uint8)
    for n, i, j in np.ndindex(out.shape[:3]):
        y, x = corners[n, 0] + i, corners[n, 1] + (cols - 1 - j if flip else j)
        if 0 <= y < height and 0 <= x < width:
            for c in range(depth):
                out[n, i, j, c] = level[y, x, np.uint64(MIRROR[c] if flip else c)]
        else:
            out[n, i, j, TRUNCATION] = UNIT
    return out.ravel()
