"""The FHOG pyramid of release 5, without padding, so that every class can share it."""

import math
from dataclasses import dataclass

import numpy as np

from mocodet.features.fhog import gradients, pool
from mocodet.features.resize import planar, resize


@dataclass(frozen=True)
class Pyramid:
    """Levels from fine to coarse. A root on level l has its parts on level l - interval."""

    levels: list[np.ndarray]
    scales: np.ndarray  # a cell of level l covers cell / scales[l] pixels
    cell: int
    interval: int
    size: tuple[int, int]  # the image's height and width


def build_pyramid(
    image: np.ndarray, cell: int = 8, interval: int = 10, extra_octave: bool = False
) -> Pyramid:
    """The pyramid of an (H, W, 3) image, with `interval` levels an octave, down to five cells a side.

    It starts an octave above the image, with cells of half the size, or with `extra_octave` two.
    """
    height, width = image.shape[:2]
    step, above = 2 ** (1 / interval), 1 + extra_octave
    count = above * interval + max(
        interval, 1 + math.floor(math.log(min(height, width) / (5 * cell)) / math.log(step))
    )
    levels, scales = [np.empty(0)] * count, np.empty(count)
    original = planar(image)
    for first in range(interval):
        scale = 1 / step**first
        scaled = resize(original, scale)
        gradient = gradients(scaled)
        for octave, level in enumerate(range(first, count, interval), -above):
            if octave > 0:
                scaled = resize(scaled, 0.5)
                gradient = gradients(scaled)
            levels[level], scales[level] = pool(*gradient, cell >> max(-octave, 0)), scale / 2**octave
    return Pyramid(levels, scales, cell, interval, (height, width))
