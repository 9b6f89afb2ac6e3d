"""Shrinking by area average, bit for bit as in DPM release 5.

Images here are planar float64, (channel, row, column). FHOG has hard ties between colour channels and
between orientations, so the precision and the order of these sums decide features.
"""

import math

import numpy as np

from mocodet.core.kernels import kernel

SLIVER = 1e-3  # a smaller share of an input sample is dropped


def planar(image: np.ndarray) -> np.ndarray:
    """An (H, W, 3) image as the (3, H, W) float64 array that `resize` and FHOG take."""
    return np.ascontiguousarray(image.transpose(2, 0, 1), dtype=np.float64)


@kernel()
def round_half_up(value: float) -> int:
    return math.floor(value + 0.5)


def resize(image: np.ndarray, scale: float) -> np.ndarray:
    """Shrink a planar image by `scale` <= 1."""
    _, height, width = image.shape
    rows, cols = max(round_half_up(height * scale), 1), max(round_half_up(width * scale), 1)
    return image if (rows, cols) == (height, width) else _resize(image, rows, cols)


@kernel()
def _taps(n: int, m: int) -> tuple[np.ndarray, np.ndarray]:
    """Sources and weights, (tap, m), that average n samples into m. Unused taps weigh 0."""
    span, share = n / m, m / n
    source = np.zeros((math.ceil(span) + 1, m), np.uint32)
    weight = np.zeros(source.shape)
    for d in range(m):
        start = d * span
        stop = start + span
        first, last = math.ceil(start), math.floor(stop)
        tap = 0
        for s in range(first - 1, last + 1):
            covered = first - start if s < first else stop - last if s == last else 1.0
            if covered > SLIVER:
                source[tap, d], weight[tap, d] = s, covered * share
                tap += 1
    return source, weight


@kernel()
def _resize(image: np.ndarray, rows: int, cols: int) -> np.ndarray:
    _, height, width = image.shape
    row_source, row_weight = _taps(height, rows)
    col_source, col_weight = _taps(width, cols)
    out, lines = np.empty((3, rows, cols)), np.empty((3, width))
    for y in range(rows):
        lines[:] = 0.0
        for c, tap in np.ndindex(3, len(row_source)):
            source, weight = row_source[tap, y], row_weight[tap, y]
            for x in range(width if weight else 0):
                lines[c, x] += weight * image[c, source, x]
        for x in range(cols):
            red = green = blue = 0.0
            for tap in range(len(col_source)):
                source, weight = col_source[tap, x], col_weight[tap, x]
                red += weight * lines[0, source]
                green += weight * lines[1, source]
                blue += weight * lines[2, source]
            out[0, y, x], out[1, y, x], out[2, y, x] = red, green, blue
    return out
