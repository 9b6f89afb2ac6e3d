"""Response maps: a detector's scores as grey images, one for each level, indexed by window centre."""

import numpy as np

from mocodet.core.grids import Grid, smooth
from mocodet.core.kernels import kernel
from mocodet.core.rows import Candidates
from mocodet.settings import Lattice

# Windows this near, in levels and in shares of their size, mostly overlap.
SPREAD_LEVELS, SPREAD_SHARE = 3, 0.25
BLANK, FAINTEST, DRAWN_GAIN = 8, -6, 0.75  # a drawn map's grey, the logit that leaves it so, and its contrast


def final_neighbourhoods(
    grid: Grid, flat: np.ndarray, candidates: Candidates, changes: np.ndarray, lattice: Lattice
) -> np.ndarray:
    """(n, 1, level, row, column): the current detector's final map around one image's candidates.

    `flat` is the baseline's map, and `changes` is how far the candidates' logits have moved from it.
    """
    return neighbourhoods(grid, evolved(grid, flat, candidates, changes[:, None]), candidates.cell, lattice)


def drawn_neighbourhoods(
    grid: Grid, candidates: Candidates, logits: np.ndarray, lattice: Lattice, hidden: np.ndarray | None = None
) -> np.ndarray:
    """As `final_neighbourhoods`, of `drawn_map`."""
    return neighbourhoods(grid, [drawn_map(grid, candidates, logits, hidden)], candidates.cell, lattice)


def drawn_map(
    grid: Grid, candidates: Candidates, logits: np.ndarray, hidden: np.ndarray | None = None
) -> np.ndarray:
    """A flat map that is drawn from the candidates' logits alone.

    Around an object that the baseline was trained on, its own map has a peak that no new object gets, and
    a detector would learn to look for that. This map leaves out the `hidden` windows and knows no others.
    """
    order = np.argsort(-logits, kind="stable")
    order = order if hidden is None else order[~hidden[order]]
    blank, changes = np.full(grid.starts[-1], BLANK, np.uint8), DRAWN_GAIN * np.maximum(logits - FAINTEST, 0)
    return evolved(grid, blank, candidates[order], changes[order, None])[0]


def part_neighbourhoods(
    grid: Grid, parts: np.ndarray, candidates: Candidates, changes: np.ndarray, lattice: Lattice
) -> np.ndarray:
    """The baseline's part neighbourhoods after the (n, part) `changes`; with no columns, as they are.

    Dense part maps are not kept, so this adds what the changes would do to a mid-grey map.
    """
    if not changes.size:
        return parts
    grey = np.full(grid.starts[-1], 128, np.uint8)
    maps = [grey, *evolved(grid, grey, candidates, changes)]
    values = neighbourhoods(grid, maps, candidates.cell, lattice).astype(np.int16)
    return (parts + values[:, 1:] - values[:, :1]).clip(0, 255).astype(np.uint8)


def evolved(grid: Grid, flat: np.ndarray, candidates: Candidates, changes: np.ndarray) -> list[np.ndarray]:
    """A map after each column of changes to its candidates' logits. Eq. 1 is a sigmoid: its odds follow.

    Written into one cell, a change would all but vanish in the smoothing. It is spread over the windows
    that the candidate stands for. Where candidates meet, the better one prevails, as it did in suppression.
    """
    centres = grid.align(candidates.cell, np.arange(-SPREAD_LEVELS, SPREAD_LEVELS + 1))
    radii = np.maximum(np.rint(candidates.extent * SPREAD_SHARE), 1).astype(np.int64)
    factors = np.exp(changes.T.clip(-20, 20), order="C")
    return [_scale_odds(flat, grid.starts, grid.shapes, centres, radii, own) for own in factors]


def neighbourhoods(grid: Grid, maps: list[np.ndarray], cells: np.ndarray, lattice: Lattice) -> np.ndarray:
    """(n, map, level, row, column): smoothed maps on the lattice around each cell; 0 beyond their edge."""
    centres = grid.align(cells, lattice.level_offsets)
    patches = [_patches(flat, grid.starts, grid.shapes, centres, *lattice.reach) for flat in maps]
    return np.stack([smooth(own, lattice) for own in patches], axis=1)


@kernel()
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


@kernel()
def _scale_odds(
    flat: np.ndarray,
    starts: np.ndarray,
    shapes: np.ndarray,
    centres: np.ndarray,
    radii: np.ndarray,
    factors: np.ndarray,
) -> np.ndarray:
    out = flat.copy()
    for n in range(len(factors) - 1, -1, -1):
        dy, dx = radii[n]
        for level, row, col in centres[n]:
            if level >= 0:
                rows, cols = shapes[level]
                for y in range(max(row - dy, 0), min(row + dy + 1, rows)):
                    for x in range(max(col - dx, 0), min(col + dx + 1, cols)):
                        cell = starts[level] + y * cols + x
                        odds = flat[cell] * factors[n]
                        out[cell] = np.rint(255 * odds / (odds + 255 - flat[cell]))
    return out
