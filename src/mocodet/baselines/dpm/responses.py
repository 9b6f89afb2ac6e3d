"""A scan as the context features see it: candidates, and maps indexed by window centre.

Scores spread in proportion to a filter's norm, which differs sevenfold between release 5's classes.
Eq. 1 would leave the weak ones a handful of grey values, so it is given scores in units of half the norm.
"""

import numpy as np

from mocodet.baselines.dpm.model import Model
from mocodet.baselines.dpm.windows import Scan, Windows, zero_based
from mocodet.core.grids import Grid, smooth, squash
from mocodet.core.kernels import kernel
from mocodet.core.rows import Candidates
from mocodet.features.fhog import TRUNCATION
from mocodet.settings import Lattice


def score_unit(model: Model) -> float:
    return float(np.mean([np.hypot(_unit(c.root), np.linalg.norm(_unit(c.parts))) for c in model.components]))


def _unit(weights: np.ndarray) -> np.ndarray:
    return np.maximum(np.sqrt(np.square(np.delete(weights, TRUNCATION, -1)).sum(axis=(-3, -2, -1))) / 2, 1e-6)


def _centre_offsets(scan: Scan) -> np.ndarray:
    """For each component, from a root's corner in the padded level to its centre's cell in the grid."""
    return scan.scorer.layout.root_sizes // 2 + 1 - scan.scorer.layout.padding


def _cells(scan: Scan, windows: Windows) -> np.ndarray:
    centres = windows.corner + _centre_offsets(scan)[windows.component]
    return np.column_stack([windows.level - scan.pyramid.interval, centres])


def final_map(scan: Scan, grid: Grid) -> np.ndarray:
    """The best score of the windows centred on each cell, through Eq. 1, as a flat uint8 map."""
    model, offsets = scan.scorer.model, _centre_offsets(scan)
    flat = np.full(grid.starts[-1], -np.inf, np.float32)
    for index, level in enumerate(scan.levels):
        _centre(level.scores, offsets, grid.level(flat, index))
    return np.rint(squash((flat - model.threshold) / score_unit(model))).astype(np.uint8)


def as_candidates(scan: Scan, windows: Windows) -> Candidates:
    """Of image 0."""
    scorer, component = scan.scorer, windows.component
    displacements = scan.displacements(windows)
    predicted, visible = scan.predict_boxes(windows, displacements)
    box = zero_based(np.where(visible[:, None], predicted, windows.box))
    parts = scan.part_scores(windows)
    root = windows.score - parts.sum(axis=1) - scorer.bias(scan.pyramid.scales[windows.level], component)
    mirrored = np.array([c.mirrored for c in scorer.model.components])[component]
    sideways = displacements[..., 1] * np.where(mirrored, -1, 1)[:, None]
    position = box / np.tile(scan.pyramid.size[::-1], 2)
    return Candidates(
        image=np.zeros(len(windows), np.int32),
        score=windows.score,
        box=box.astype(np.float32),
        component=np.array([c.view for c in scorer.model.components], np.int8)[component],
        mirrored=mirrored,
        cell=_cells(scan, windows).astype(np.int32),
        extent=scorer.layout.root_sizes[component].astype(np.int16),
        features=np.column_stack([root, parts, displacements[..., 0], sideways, position]).astype(np.float32),
    )


def part_maps(scan: Scan, grid: Grid, windows: Windows, lattice: Lattice) -> np.ndarray:
    """(window, part, level, row, column): the smoothed part maps around each window."""
    patches = _part_patches(scan, grid, _cells(scan, windows), windows.component, lattice)
    # A part has no threshold of its own: Eq. 1 is centred on its mean over the neighbourhood.
    units = np.array([_unit(c.parts) for c in scan.scorer.model.components])[windows.component]
    _standardise(patches.reshape(units.size, int(np.prod(patches.shape[2:]))), units.ravel())
    return smooth(squash(patches), lattice)


def _part_patches(
    scan: Scan, grid: Grid, cell: np.ndarray, component: np.ndarray, lattice: Lattice
) -> np.ndarray:
    """(n, part, level, y, x): each part's deformed score in the windows around a cell; -inf off the map."""
    layout, reach = scan.scorer.layout, np.array(lattice.reach)
    centres = grid.align(cell, lattice.level_offsets)
    out = np.full((len(cell), layout.anchors.shape[1], lattice.levels, *(2 * reach + 1)), -np.inf, np.float32)
    shifts = (layout.anchors // 2 - _centre_offsets(scan)[:, None] - reach)[component]
    for level in set(centres[..., 0].ravel().tolist()) - {-1}:
        _gather(scan.levels[level].deformed, level, centres, shifts, layout.part_lanes[component], out)
    return out


@kernel()
def _gather(
    deformed: np.ndarray,
    level: int,
    centres: np.ndarray,
    shifts: np.ndarray,
    lanes: np.ndarray,
    out: np.ndarray,
) -> None:
    for n, k in np.ndindex(centres.shape[:2]):
        if centres[n, k, 0] == level:
            for p, lane in enumerate(lanes[n]):
                top, left = centres[n, k, 1] + shifts[n, p, 0], centres[n, k, 2] + shifts[n, p, 1]
                for y in range(max(-top, 0), min(out.shape[3], deformed.shape[0] - top)):
                    row, source = out[n, p, k, y], deformed[top + y, :, lane]
                    for x in range(max(-left, 0), min(out.shape[4], deformed.shape[1] - left)):
                        row[np.uint64(x)] = source[np.uint64(left + x)]


@kernel(fastmath={"reassoc"})
def _standardise(patches: np.ndarray, units: np.ndarray) -> None:
    for n, patch in enumerate(patches):
        total, count = np.float32(0), 0
        for i in range(len(patch)):
            total += patch[i] if patch[i] > -np.inf else np.float32(0)
            count += patch[i] > -np.inf
        mean, gain = np.float32(total / count), np.float32(1 / units[n])
        for i in range(len(patch)):
            patch[i] = (patch[i] - mean) * gain


@kernel()
def _centre(scores: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    for c, (dy, dx) in enumerate(offsets):
        first, stop = max(dx, 0), min(out.shape[1], scores.shape[2] + dx)
        for y in range(max(dy, 0), min(out.shape[0], scores.shape[1] + dy)):
            row, source = out[y, first:stop], scores[c, y - dy, first - dx :]
            for x in range(len(row)):
                row[x] = source[x] if source[x] > row[x] else row[x]
