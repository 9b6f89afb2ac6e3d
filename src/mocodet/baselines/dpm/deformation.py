"""The bounded distance transform: each part's best placement within four cells of its anchor.

Positions count cells of the padded level, as in release 5. Roots step two part cells at a time, so a part
is only ever anchored on every other row and column, and only those are computed.
"""

from typing import NamedTuple

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple

from mocodet.baselines.dpm.correlation import SIZE
from mocodet.core.kernels import kernel

RADIUS = 4
TAPS = 2 * RADIUS + 2  # one more than the displacements, so that odd and even anchors share a window


class Responses(NamedTuple):
    """One level of `Strip.correlate`'s result."""

    values: np.ndarray
    starts: np.ndarray
    width: int


def displacement_scores(deformation: np.ndarray) -> np.ndarray:
    """From (..., 2) weights to the (..., 9) scores of displacements -4 to 4."""
    shift = np.arange(-RADIUS, RADIUS + 1)
    return (-deformation[..., :1] * shift**2 + deformation[..., 1:] * shift).astype(np.float32)


def tap_scores(scores: np.ndarray, parity: np.ndarray, lanes: np.ndarray, width: int) -> np.ndarray:
    """Lay (part, axis, 9) displacement scores out as the (axis, tap, lane) table that `deform` takes."""
    taps = np.full((2, TAPS, width), -np.inf, np.float32)
    for part, axis in np.ndindex(parity.shape):
        taps[axis, parity[part, axis] :, lanes[part]][: 2 * RADIUS + 1] = scores[part, axis]
    return taps


@kernel()
def deform(responses: Responses, padding: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """(j, k, lane): the best score of a part anchored at (2j, 2k) plus its parity."""
    values, starts, width = responses
    lanes = values.shape[1]
    top, left = padding[0] - SIZE + 1, padding[1] - SIZE + 1  # where the responses begin
    rows, cols = len(starts) + 2 * top, width + 2 * left  # where a part fits
    out = np.empty((rows // 2 + RADIUS // 2 + 1, cols // 2 + RADIUS // 2 + 1, lanes), np.float32)
    line = np.full((2 * out.shape[1] + TAPS, lanes), -np.inf, np.float32)
    vertical, sources = np.empty((TAPS, lanes), np.float32), np.empty(TAPS, np.uint64)
    consecutive = np.arange(TAPS, dtype=np.uint64)
    for j in range(len(out)):
        for tap in range(TAPS):
            y = 2 * j + tap - RADIUS
            sources[tap] = starts[y - top] if 0 <= y - top < len(starts) else len(values) - width
            for lane in range(lanes):
                vertical[tap, lane] = taps[0, tap, lane] if 0 <= y < rows else -np.inf
        first, stop = max(left, 0), min(left + width, cols)
        _max_plus(values[first - left :], sources, 1, vertical, line[RADIUS + first : RADIUS + stop])
        if left > 0:  # beside the level every response is 0
            sources[:] = len(values) - 1
            _max_plus(values, sources, 0, vertical, line[RADIUS : RADIUS + left])
            _max_plus(values, sources, 0, vertical, line[RADIUS + stop : RADIUS + cols])
        _max_plus(line, consecutive, 2, taps[1], out[j])
    return out


@kernel()
def _max_plus(values: np.ndarray, sources: np.ndarray, step: int, taps: np.ndarray, out: np.ndarray) -> None:
    """out[i] = the max over t of values[sources[t] + step i] + taps[t], in every lane."""
    # A tuple is held in registers, which lets the lanes vectorise.
    rows: tuple[int, ...] = to_fixed_tuple(sources, TAPS)  # type: ignore[call-arg]
    for i in range(len(out)):
        shift = np.uint64(step * i)
        for lane in range(out.shape[1]):
            best = values[rows[0] + shift, lane] + taps[0, lane]
            for tap in range(1, TAPS):
                score = values[rows[tap] + shift, lane] + taps[tap, lane]
                best = score if score > best else best
            out[i, lane] = best


@kernel()
def place(
    responses: Responses, padding: np.ndarray, anchors: np.ndarray, lanes: np.ndarray, scores: np.ndarray
) -> np.ndarray:
    """The (n, 2) best displacements of n parts, from their anchors, lanes and (n, 2, 9) scores."""
    values, starts, width = responses
    top, left = padding[0] - SIZE + 1, padding[1] - SIZE + 1
    rows, cols = len(starts) + 2 * top, width + 2 * left
    out = np.zeros((len(lanes), 2), np.int8)
    for n, (y0, x0) in enumerate(anchors):
        best = -np.inf
        for x in range(max(x0 - RADIUS, 0), min(x0 + RADIUS + 1, cols)):
            for y in range(max(y0 - RADIUS, 0), min(y0 + RADIUS + 1, rows)):
                score = scores[n, 0, y - y0 + RADIUS]
                if 0 <= y - top < len(starts) and 0 <= x - left < width:
                    score += values[starts[y - top] + x - left, lanes[n]]
                score += scores[n, 1, x - x0 + RADIUS]
                if score > best:
                    best, out[n, 0], out[n, 1] = score, y - y0, x - x0
    return out
