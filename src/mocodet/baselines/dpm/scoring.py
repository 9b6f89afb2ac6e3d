"""The score of every window: bias, root and deformed parts, as in release 5."""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from mocodet.baselines.dpm.correlation import SIZE, FilterBank, Strip, response_to_padding
from mocodet.baselines.dpm.deformation import Responses, deform, displacement_scores, tap_scores
from mocodet.baselines.dpm.model import Component, Model
from mocodet.core.kernels import kernel
from mocodet.features.pyramid import Pyramid

STRIP_CELLS = 10_000  # levels are transformed in groups of about this size, to stay in cache


class Transformed:
    """A pyramid, transformed once for every model."""

    def __init__(self, pyramid: Pyramid) -> None:
        self.pyramid = pyramid
        groups: list[list[int]] = []
        cells = 0
        for index, level in enumerate(pyramid.levels):
            if index in (0, pyramid.interval) or cells > STRIP_CELLS:
                groups.append([])
                cells = 0
            groups[-1].append(index)
            cells += level.shape[0] * level.shape[1]
        self.strips = [(group, Strip([pyramid.levels[index] for index in group])) for group in groups]


class Layout(NamedTuple):
    """Where a model's components find their responses. Positions are (y, x)."""

    padding: np.ndarray
    root_sizes: np.ndarray
    root_blocks: np.ndarray  # a row for each 6 x 6 block of a root: component, lane, y, x
    part_lanes: np.ndarray  # (component, part)
    anchors: np.ndarray  # (component, part, 2): a root at p anchors the part at 2p + this
    fringe: np.ndarray  # release 5 sizes its maps for the smallest filter, this much smaller than a part


@dataclass(frozen=True)
class LevelScores:
    """The windows of one root level, by the position of the root's corner in the padded level."""

    level: int
    scores: np.ndarray  # (component, y, x); -inf where there is no window
    parts: Responses  # an octave finer
    deformed: np.ndarray


class Scorer:
    """A model, prepared for scanning."""

    def __init__(self, model: Model) -> None:
        self.model = model
        components = model.components
        blocks = [(c, *block) for c, component in enumerate(components) for block in _root_blocks(component)]
        self.roots = FilterBank([weights for *_, weights in blocks])
        parts = np.array([component.parts for component in components])
        self.parts = FilterBank(list(np.concatenate(parts))) if model.n_parts else None
        lanes = self.parts.lanes if self.parts else np.empty(0, np.int64)
        self.layout = Layout(
            model.padding,
            model.root_sizes,
            np.array([(c, lane, y, x) for (c, y, x, _), lane in zip(blocks, self.roots.lanes, strict=True)]),
            lanes.reshape(parts.shape[:2]),
            np.array([component.anchors for component in components]) - (model.padding - 1),
            np.maximum(SIZE - model.root_sizes.min(axis=0), 0),
        )
        self.displacement = displacement_scores(np.array([component.deformation for component in components]))
        parity = self.layout.anchors.reshape(-1, 2) % 2
        if self.parts:
            self.taps = tap_scores(np.concatenate(self.displacement), parity, lanes, self.parts.width)
        self.part_offsets = response_to_padding(parts)
        self.biases = np.array([component.bias for component in components])
        self._offsets = self.part_offsets.sum(axis=1) + [response_to_padding(c.root) for c in components]

    def bias(self, scale: np.ndarray, component: np.ndarray | slice) -> np.ndarray:
        return self.biases[component, self.model.octave(scale)]

    def score(self, image: Transformed) -> list[LevelScores]:
        """Every root level, from fine to coarse."""
        interval, scales = image.pyramid.interval, image.pyramid.scales
        no_parts = (
            Responses(np.empty((0, 0), np.float32), np.empty(0, np.int64), 0),
            np.empty((0, 0, 0), np.float32),
        )
        finer, out = {}, []
        for levels, strip in image.strips:
            if self.parts and levels[0] < len(scales) - interval:
                for level, parts in zip(levels, _correlate(strip, self.parts), strict=True):
                    finer[level + interval] = parts, deform(parts, self.layout.padding, self.taps)
            if levels[0] >= interval:
                for level, roots in zip(levels, _correlate(strip, self.roots), strict=True):
                    parts, deformed = finer.get(level, no_parts)
                    constants = (self._offsets + self.bias(scales[level], slice(None))).astype(np.float32)
                    scores = _add_up(self.layout, constants, roots, parts, deformed)
                    out.append(LevelScores(level, scores, parts, deformed))
        return out


def _correlate(strip: Strip, bank: FilterBank) -> list[Responses]:
    values = strip.correlate(bank)
    return [
        Responses(values, starts, int(width))
        for starts, width in zip(strip.starts, strip.widths, strict=True)
    ]


def _root_blocks(component: Component) -> list[tuple[int, int, np.ndarray]]:
    """Cut a root into 6 x 6 filters. A mirrored root is cut from the right, so its blocks are mirrors too."""
    rows, cols, _ = component.root.shape
    padded = np.pad(component.root, [(0, SIZE), (SIZE, SIZE), (0, 0)])
    lefts = range(cols - SIZE, -SIZE, -SIZE) if component.mirrored else range(0, cols, SIZE)
    corners = product(range(0, rows, SIZE), lefts)
    return [(y, x, padded[y : y + SIZE, x + SIZE : x + 2 * SIZE]) for y, x in corners]


@kernel()
def _add_up(
    layout: Layout, constants: np.ndarray, roots: Responses, parts: Responses, deformed: np.ndarray
) -> np.ndarray:
    top, left = layout.padding - SIZE + 1
    height, width = len(roots.starts) + 2 * top + SIZE - 1, roots.width + 2 * left + SIZE - 1  # padded
    part_rows = len(parts.starts) + 2 * top + layout.fringe[0]
    part_cols = parts.width + 2 * left + layout.fringe[1]
    shape = (len(constants), height - SIZE + 1 + layout.fringe[0], width - SIZE + 1 + layout.fringe[1])
    out = np.full(shape, -np.inf, np.float32)
    for c, (rows, cols) in enumerate(layout.root_sizes):
        # The root must fit in its level, and every anchor must lie in the parts' maps.
        y0, y1, x0, x1 = 0, height - rows + 1, 0, width - cols + 1
        for ay, ax in layout.anchors[c]:
            y0, y1 = max(y0, -(ay // 2)), min(y1, (part_rows - ay + 1) // 2)
            x0, x1 = max(x0, -(ax // 2)), min(x1, (part_cols - ax + 1) // 2)
        windows = out[c, y0 : max(y0, y1), x0 : max(x0, x1)]
        _sum_parts(
            windows, constants[c], deformed, layout.anchors[c] // 2 + np.array([y0, x0]), layout.part_lanes[c]
        )
        for owner, lane, y, x in layout.root_blocks:
            if owner == c:
                _add_block(windows, roots, lane, y0 + y - top, x0 + x - left)
    return out


@kernel()
def _sum_parts(
    out: np.ndarray, constant: float, deformed: np.ndarray, corners: np.ndarray, lanes: np.ndarray
) -> None:
    _, cols, width = deformed.shape
    flat, firsts = (
        deformed.ravel(),
        ((corners[:, 0] * cols + corners[:, 1]) * width + lanes).astype(np.uint64),
    )
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            total, shift = constant, np.uint64((y * cols + x) * width)
            for first in firsts:
                total += flat[first + shift]
            out[y, x] = total


@kernel()
def _add_block(out: np.ndarray, roots: Responses, lane: int, top: int, left: int) -> None:
    for y in range(max(-top, 0), min(out.shape[0], len(roots.starts) - top)):
        start = roots.starts[y + top] + left
        for x in range(max(-left, 0), min(out.shape[1], roots.width - left)):
            out[y, np.uint64(x)] += roots.values[np.uint64(start + x), np.uint64(lane)]
