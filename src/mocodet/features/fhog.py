"""Felzenszwalb's HOG: 18 signed and 9 unsigned orientations, 4 energies and a truncation flag a cell."""

import math

import numpy as np

from mocodet.core.kernels import kernel
from mocodet.features.resize import round_half_up

CHANNELS, ORIENTATIONS = 32, 18
TRUNCATION = 31  # 0 inside the image, 1 in the padding around it

# The channel that each channel becomes in the mirrored image.
MIRROR = np.array(
    [(9 - o) % 18 for o in range(18)] + [18 + (9 - o) % 9 for o in range(9)] + [29, 30, 27, 28, 31]
)

# Release 5 writes the nine directions with four decimals, and that decides ties.
_COS = np.cos(np.deg2rad(20 * np.arange(9))).round(4)
_SIN = np.sin(np.deg2rad(20 * np.arange(9))).round(4)


def fhog(image: np.ndarray, cell: int) -> np.ndarray:
    """The (rows, columns, 32) float32 features of a planar image. The outer ring of cells is dropped."""
    return pool(*gradients(image), cell)


def pool(magnitude: np.ndarray, orientation: np.ndarray, cell: int) -> np.ndarray:
    """FHOG from `gradients`, which several cell sizes can share."""
    return _normalise(histograms(magnitude, orientation, cell, ORIENTATIONS))


@kernel()
def gradients(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Magnitude and orientation bin of each pixel's strongest colour channel; 0 on the border."""
    _, height, width = image.shape
    magnitude = np.zeros((height, width), np.float32)
    orientation = np.zeros((height, width), np.uint8)
    for y in range(1, height - 1):
        for x in range(max(width - 2, 0)):
            energy, gx, gy = -1.0, 0.0, 0.0
            for c in range(3):
                dx = image[c, y, x + 2] - image[c, y, x]
                dy = image[c, y + 1, x + 1] - image[c, y - 1, x + 1]
                if dx * dx + dy * dy > energy:
                    energy, gx, gy = dx * dx + dy * dy, dx, dy
            best, direction = 0.0, 0
            for o in range(9):
                dot = _COS[o] * gx + _SIN[o] * gy
                if abs(dot) > best:
                    best, direction = abs(dot), o if dot >= 0 else o + 9
            magnitude[y, x + 1] = math.sqrt(energy)
            orientation[y, x + 1] = direction
    return magnitude, orientation


@kernel()
def histograms(magnitude: np.ndarray, orientation: np.ndarray, cell: int, bins: int) -> np.ndarray:
    """Spread each pixel bilinearly over four cells. The result has a spare ring for the shares outside."""
    height, width = magnitude.shape
    rows, cols = round_half_up(height / cell), round_half_up(width / cell)
    histogram = np.zeros((rows + 2, cols + 2, bins), np.float32)
    position = (np.arange(max(rows, cols) * cell) + 0.5) / cell + 0.5
    before = position.astype(np.uint32)
    after = (position - before).astype(np.float32)
    one = np.float32(1)
    for y in range(1, rows * cell - 1):
        upper, lower = histogram[before[y]], histogram[before[y] + 1]
        strengths, directions = magnitude[min(y, height - 2)], orientation[min(y, height - 2)]
        for x in range(1, cols * cell - 1):
            pixel = np.uint32(min(x, width - 2))
            o, left, right = directions[pixel], before[x], np.uint32(before[x] + 1)
            to_right = strengths[pixel] * after[x]
            to_left = strengths[pixel] - to_right
            upper[left, o] += to_left * (one - after[y])
            upper[right, o] += to_right * (one - after[y])
            lower[left, o] += to_left * after[y]
            lower[right, o] += to_right * after[y]
    return histogram[1:-1, 1:-1].transpose(0, 2, 1).copy()


@kernel()
def _normalise(histogram: np.ndarray) -> np.ndarray:
    """Normalise (row, orientation, column) histograms by the four 2 x 2 blocks around each cell."""
    rows, cols = max(histogram.shape[0] - 2, 0), max(histogram.shape[2] - 2, 0)
    out = np.empty((rows, cols, CHANNELS), np.float32)
    if rows == 0 or cols == 0:
        return out
    energy = np.zeros((rows + 2, cols + 2), np.float32)
    for y in range(rows + 2):
        for o in range(9):
            for x in range(cols + 2):
                energy[y, x] += (histogram[y, o, x] + histogram[y, o + 9, x]) ** 2
    blocks = energy[:-1, :-1] + energy[1:, :-1] + energy[:-1, 1:] + energy[1:, 1:]
    norms = np.float32(1) / np.sqrt(blocks + np.float32(1e-4))

    clip, half, texture = np.float32(0.2), np.float32(0.5), np.float32(0.2357)
    line = np.empty((CHANNELS, cols), np.float32)
    for y in range(rows):
        line[:] = 0
        for j, (down, right) in enumerate(((1, 1), (0, 1), (1, 0), (0, 0))):
            norm = norms[y + down, right:]
            for o in range(9):
                forward, backward = histogram[y + 1, o, 1:], histogram[y + 1, o + 9, 1:]
                for x in range(cols):
                    a, b = min(forward[x] * norm[x], clip), min(backward[x] * norm[x], clip)
                    line[o, x] += half * a
                    line[o + 9, x] += half * b
                    line[o + 18, x] += half * min((forward[x] + backward[x]) * norm[x], clip)
                    line[27 + j, x] += texture * (a + b)
        for x in range(cols):
            for c in range(CHANNELS):
                out[y, x, c] = line[c, x]
    return out
