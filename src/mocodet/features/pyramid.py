"""The feature pyramid of release 5, without padding, so that every class can share it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mocodet.features.channels import cells, depth
from mocodet.features.resize import planar, resize


class Sampling(NamedTuple):
    """Which pyramid a model needs."""

    cell: int = 8
    interval: int = 10  # levels an octave
    extra_octave: bool = False
    lbp: bool = False
    parts: bool = True  # without them, the levels that only parts would read are empty


@dataclass(frozen=True)
class Pyramid:
    """Levels from fine to coarse. A root on level l has its parts on level l - interval."""

    levels: list[np.ndarray]
    scales: np.ndarray  # a cell of level l covers cell / scales[l] pixels
    cell: int
    interval: int
    size: tuple[int, int]  # the image's height and width


def build_pyramid(image: np.ndarray, sampling: Sampling) -> Pyramid:
    """The pyramid of an (H, W, 3) image, down to five cells a side.

    It starts an octave above the image, with cells of half the size, or with `extra_octave` two.
    """
    cell, interval, extra_octave, lbp, parts = sampling
    height, width = image.shape[:2]
    step, above = 2 ** (1 / interval), 1 + extra_octave
    count = above * interval + max(
        interval, 1 + math.floor(math.log(min(height, width) / (5 * cell)) / math.log(step))
    )
    levels, scales = [_empty(lbp)] * count, np.empty(count)
    original = planar(image)
    for first in range(interval):
        scale = 1 / step**first
        scaled = resize(original, scale)
        octaves = [_empty(lbp)] * (not parts)
        octaves += cells(scaled, [cell >> k for k in range(above - len(octaves), -1, -1)], lbp)
        while first + len(octaves) * interval < count:
            scaled = resize(scaled, 0.5)
            octaves += cells(scaled, [cell], lbp)
        levels[first::interval] = octaves
        scales[first::interval] = scale * 2.0 ** (above - np.arange(len(octaves)))
    return Pyramid(levels, scales, cell, interval, (height, width))


def partial_pyramid(image: np.ndarray, sampling: Sampling, scales: np.ndarray) -> Pyramid:
    """Root levels at some falling `scales` of at most 1, and their parts' levels."""
    original, cell, lbp = planar(image), sampling.cell, sampling.lbp
    pairs = []
    for scale in scales:
        if not sampling.parts:
            pairs.append([_empty(lbp), *cells(resize(original, scale), [cell], lbp)])
        elif scale > 0.5:
            pairs.append(cells(resize(original, scale), [cell // 2, cell], lbp))
        else:
            finer = resize(original, 2 * scale)
            pairs.append(cells(finer, [cell], lbp) + cells(resize(finer, 0.5), [cell], lbp))
    levels = [level for octave in zip(*pairs, strict=True) for level in octave]
    return Pyramid(levels, np.concatenate([2 * scales, scales]), cell, len(scales), image.shape[:2])


def _empty(lbp: bool) -> np.ndarray:
    return np.empty((0, 0, depth(lbp)), np.float32)
