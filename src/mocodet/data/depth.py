"""Bringing pixels of any depth to 8 bits.

Cameras put 8 to 16 bits into a 16-bit file, and seldom say how many. So the depth is told from the values.
"""

import numpy as np

from mocodet.core.errors import InputError

UNIT_RANGE = 1.5  # fractions up to this are 0..1 with an overshoot, such as resampling leaves
UNDERSHOOT = 1 / 32  # of white; floating point that is more negative was standardised, and is no picture
NOISY_SHARE = 0.1  # of the pixels that differ from the next; noise makes it far higher
MAX_COUNT = 2**31


def to_uint8(pixels: np.ndarray) -> np.ndarray:
    """Scale an image by its depth, which is the least of 8, 10, 12, ... bits that holds its values.

    A step in the data never becomes more than one grey level, so a blank frame's noise is not stretched.
    Booleans, and floating point that stays near 0..1, have white at 1. Negative integers are black.

    Args:
        pixels: (row, column, channel), of any real type.

    Example:
        to_uint8(np.array([[[0], [4000], [4095]]], np.uint16))  # 0, 250 and 255
    """
    if pixels.dtype == np.uint8:
        return pixels
    if pixels.dtype.kind not in "biuf":
        raise InputError(f"pixels must be real numbers, not {pixels.dtype}")
    low, high = float(pixels.min()), float(pixels.max())
    fractions = pixels.dtype.kind in "bf" and high <= UNIT_RANGE
    lowest = -UNDERSHOOT * max(high, 1 if fractions else 255) if pixels.dtype.kind == "f" else -np.inf
    if not lowest <= low <= high <= MAX_COUNT:
        raise InputError(f"{pixels.dtype} pixels must lie in 0..1 or be counts from 0, not in {low}..{high}")
    if fractions:
        return np.rint(pixels * 255).clip(0, 255).astype(np.uint8)
    counts = np.maximum(pixels, 0)
    if pixels.dtype.kind == "f":
        counts = np.rint(counts).astype(np.uint32)
    if high > 255:
        counts = np.minimum(counts >> _surplus_bits(counts), 255)
    return counts.astype(np.uint8)


def _surplus_bits(counts: np.ndarray) -> int:
    bits = _peak(counts).bit_length()
    if bits <= 8:
        return 0
    return max(bits + bits % 2 - 8, _padding_bits(counts))


def _peak(counts: np.ndarray) -> int:
    """The highest value that two neighbours reach, so that a hot pixel does not darken all the others."""
    down, across = np.minimum(counts[1:], counts[:-1]), np.minimum(counts[:, 1:], counts[:, :-1])
    return int(max(down.max(initial=0), across.max(initial=0)))


def _padding_bits(counts: np.ndarray) -> int:
    """Data may be widened with zeros below it, or from 8 bits by repeating the byte, which is times 257."""
    if np.count_nonzero(counts[1:] != counts[:-1]) < NOISY_SHARE * counts.size:
        return 0  # a drawing has no noise, and its few values may share a factor by chance
    step = int(np.gcd.reduce(counts, axis=None))
    return 8 if step % 257 == 0 else max(bits for bits in range(9) if step % 2**bits == 0)
