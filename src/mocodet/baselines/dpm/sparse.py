"""Scoring a few windows directly, where scoring all of them through transforms would cost more."""

from typing import NamedTuple

import numpy as np

from mocodet.baselines.dpm.correlation import SIZE, aligned
from mocodet.baselines.dpm.deformation import RADIUS
from mocodet.baselines.dpm.scoring import Layout, Scorer
from mocodet.core.kernels import kernel
from mocodet.features.fhog import TRUNCATION
from mocodet.features.pyramid import Pyramid

BLOCK = 3  # the side of a square of responses that share each load of the cells and of a filter


class Cells(NamedTuple):
    """A pyramid's levels in one flat array."""

    values: np.ndarray
    starts: np.ndarray
    shapes: np.ndarray
    depth: int
    interval: int

    @classmethod
    def of(cls, pyramid: Pyramid) -> Cells:
        starts = np.cumsum([0, *(level.size for level in pyramid.levels)])
        values = np.concatenate([level.ravel() for level in pyramid.levels], out=aligned(starts[-1]))
        shapes = np.array([level.shape[:2] for level in pyramid.levels])
        return cls(values, starts, shapes, pyramid.levels[0].shape[2], pyramid.interval)


class Filters(NamedTuple):
    """A model's weights in one flat array."""

    values: np.ndarray
    starts: np.ndarray  # (component, filter): the root, and then the parts
    displacement: np.ndarray
    layout: Layout

    @classmethod
    def of(cls, scorer: Scorer) -> Filters:
        filters = [own.ravel() for c in scorer.model.components for own in (c.root, *c.parts)]
        starts = np.cumsum([0, *map(len, filters)])
        values = np.concatenate(filters, out=aligned(starts[-1]))
        return cls(
            values, starts[:-1].reshape(-1, 1 + scorer.model.n_parts), scorer.displacement, scorer.layout
        )


@kernel()
def score_windows(
    cells: Cells, filters: Filters, where: np.ndarray, side: int, radius: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A square of `side` x `side` windows from each (component, level, y, x), whose parts move by `radius`.

    Returns the root's score, each part's and each part's displacement, all by (n, y, x).
    A window that the exact scan does not have scores -inf.
    """
    (pad_y, pad_x), (fringe_y, fringe_x) = filters.layout.padding, filters.layout.fringe
    anchors, sizes, depth = filters.layout.anchors, filters.layout.root_sizes, cells.depth
    roots = np.full((len(where), side, side), -np.inf, np.float32)
    parts = np.empty((len(where), side, side, anchors.shape[1]), np.float32)
    moves = np.empty((len(where), side, side, anchors.shape[1], 2), np.int8)
    span = -(-(2 * (side - 1 + radius) + 1) // BLOCK) * BLOCK
    responses, reach = np.empty((span, span), np.float32), span + SIZE - 1
    buffer = aligned(max(reach, sizes.max() + side) ** 2 * depth)
    for n in range(len(where)):
        c, level, top, left = where[n, 0], where[n, 1], where[n, 2], where[n, 3]
        rows, cols = sizes[c, 0], sizes[c, 1]
        values, start, stride = _cut(
            cells, level, top - pad_y, left - pad_x, rows + side - 1, cols + side - 1, buffer
        )
        for j in range(max(-top, 0), min(side, cells.shapes[level, 0] + 2 * pad_y - rows - top + 1)):
            for k in range(max(-left, 0), min(side, cells.shapes[level, 1] + 2 * pad_x - cols - left + 1)):
                corner = start + j * stride + k * depth
                roots[n, j, k] = _dot(
                    values, corner, stride, filters.values, filters.starts[c, 0], rows, cols * depth
                )

        finer = level - cells.interval
        rows = cells.shapes[finer, 0] + 2 * pad_y - SIZE + 1  # where a part fits
        cols = cells.shapes[finer, 1] + 2 * pad_x - SIZE + 1
        for p in range(anchors.shape[1]):
            y, x = 2 * top + anchors[c, p, 0], 2 * left + anchors[c, p, 1]
            values, start, stride = _cut(
                cells, finer, y - radius - pad_y, x - radius - pad_x, reach, reach, buffer
            )
            _correlate(values, start, stride, filters.values, filters.starts[c, 1 + p], depth, responses)
            for j, k in np.ndindex(side, side):
                best, move, y0, x0 = np.float32(-np.inf), (0, 0), y + 2 * j, x + 2 * k
                if 0 <= y0 < rows + fringe_y and 0 <= x0 < cols + fringe_x:
                    for dx in range(max(-radius, -x0), min(radius + 1, cols - x0)):
                        across = filters.displacement[c, p, 1, RADIUS + dx]
                        for dy in range(max(-radius, -y0), min(radius + 1, rows - y0)):
                            score = responses[np.uint64(2 * j + radius + dy), np.uint64(2 * k + radius + dx)]
                            score += filters.displacement[c, p, 0, np.uint64(RADIUS + dy)] + across
                            move, best = (dy, dx) if score > best else move, max(score, best)
                parts[n, j, k, p], moves[n, j, k, p, 0], moves[n, j, k, p, 1] = best, move[0], move[1]
    return roots, parts, moves


@kernel(inline="always")
def _cut(
    cells: Cells, level: int, top: int, left: int, rows: int, cols: int, buffer: np.ndarray
) -> tuple[np.ndarray, int, int]:
    """Some cells as an array, their start in it and their rows' stride. With any padding they are a copy."""
    height, width, depth = cells.shapes[level, 0], cells.shapes[level, 1], cells.depth
    first, stop = max(left, 0), min(left + cols, width)
    if 0 <= top <= height - rows and stop - first == cols:
        return cells.values, cells.starts[level] + (top * width + left) * depth, width * depth
    for i in range(np.uint64(rows * cols * depth)):
        buffer[i] = 0
    for cell in range(rows * cols):
        buffer[cell * depth + TRUNCATION] = 1
    for y in range(max(top, 0), min(top + rows, height)):
        source = np.uint64(cells.starts[level] + (y * width + first) * depth)
        target = np.uint64(((y - top) * cols + first - left) * depth)
        for i in range(np.uint64(max(stop - first, 0) * depth)):
            buffer[target + i] = cells.values[source + i]
    return buffer, 0, cols * depth


@kernel(fastmath={"reassoc", "contract"})
def _dot(
    values: np.ndarray, start: int, stride: int, weights: np.ndarray, first: int, rows: int, length: int
) -> np.float32:
    total = np.float32(0)
    for row in range(rows):
        line, own = np.uint64(start + row * stride), np.uint64(first + row * length)
        for i in range(np.uint64(length)):
            total += values[line + i] * weights[own + i]
    return total


@kernel(fastmath={"reassoc", "contract"})
def _correlate(
    values: np.ndarray, start: int, stride: int, weights: np.ndarray, first: int, depth: int, out: np.ndarray
) -> None:
    step, cell, length = np.uint64(stride), np.uint64(depth), np.uint64(SIZE * depth)
    for y in range(0, len(out), BLOCK):
        for x in range(0, len(out), BLOCK):
            upper = middle = lower = (np.float32(0), np.float32(0), np.float32(0))
            for i in range(length):  # vectorised, with the rows unrolled
                at = np.uint64(start + y * stride + x * depth) + i
                for row in range(SIZE):
                    weight = weights[np.uint64(first) + np.uint64(row) * length + i]
                    upper = _add(upper, weight, values, at, cell)
                    middle = _add(middle, weight, values, at + step, cell)
                    lower = _add(lower, weight, values, at + step + step, cell)
                    at += step
            for k in range(BLOCK):
                out[y, x + k], out[y + 1, x + k], out[y + 2, x + k] = upper[k], middle[k], lower[k]


@kernel(inline="always")
def _add(sums: tuple, weight: float, values: np.ndarray, at: np.uint64, cell: np.uint64) -> tuple:
    a, b, c = sums
    return a + weight * values[at], b + weight * values[at + cell], c + weight * values[at + cell + cell]
