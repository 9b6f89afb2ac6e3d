"""Scoring a few windows directly, where scoring all of them through transforms would cost more."""

from typing import NamedTuple

import numpy as np
from numba import njit

from mocodet.dpm.correlation import SIZE, aligned
from mocodet.dpm.deformation import RADIUS
from mocodet.dpm.scoring import Layout, Scorer
from mocodet.features.fhog import TRUNCATION
from mocodet.features.pyramid import Pyramid

BLOCK = 5  # responses side by side that share each load of a filter


class Cells(NamedTuple):
    """A pyramid's levels, end to end."""

    values: np.ndarray  # (cell, channel)
    starts: np.ndarray
    shapes: np.ndarray
    interval: int

    @classmethod
    def of(cls, pyramid: Pyramid) -> "Cells":
        shapes = np.array([level.shape[:2] for level in pyramid.levels])
        values = np.concatenate([level.reshape(-1, level.shape[2]) for level in pyramid.levels])
        return cls(values, np.cumsum([0, *shapes.prod(axis=1)]), shapes, pyramid.interval)


class Filters(NamedTuple):
    """A model's weights, by component."""

    roots: np.ndarray  # padded with zeros to the largest
    parts: np.ndarray
    displacement: np.ndarray
    layout: Layout

    @classmethod
    def of(cls, scorer: Scorer) -> "Filters":
        components, largest = scorer.model.components, scorer.layout.root_sizes.max(axis=0)
        roots = np.zeros((len(components), *largest, components[0].root.shape[2]), np.float32)
        for root, component in zip(roots, components, strict=True):
            root[: component.root.shape[0], : component.root.shape[1]] = component.root
        weights = np.array([component.parts for component in components])
        parts = aligned(weights.size).reshape(weights.shape)
        parts[:] = weights
        return cls(roots, parts, scorer.displacement, scorer.layout)


@njit(cache=True, nogil=True)
def score_windows(
    cells: Cells, filters: Filters, where: np.ndarray, side: int, radius: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A square of `side` x `side` windows from each (component, level, y, x), whose parts move by `radius`.

    Returns the root's score, each part's and each part's displacement, all by (n, y, x).
    A window that the exact scan does not have scores -inf.
    """
    layout, count = filters.layout, filters.parts.shape[1]
    roots = np.empty((len(where), side, side), np.float32)
    parts = np.empty((len(where), side, side, count), np.float32)
    moves = np.zeros((len(where), side, side, count, 2), np.int8)
    span = 2 * (side - 1 + radius) + 1
    responses = np.empty((span, -(-span // BLOCK) * BLOCK), np.float32)
    buffer = aligned(max((responses.shape[1] + SIZE) ** 2 * cells.values.shape[1], filters.roots[0].size))
    for n, (c, level, top, left) in enumerate(where):
        for j, k in np.ndindex(side, side):
            roots[n, j, k] = _root(cells, level, filters, c, top + j, left + k, buffer)
        finer = level - cells.interval
        rows, cols = cells.shapes[finer] + 2 * layout.padding - SIZE + 1  # where a part fits
        for p in range(count):
            y, x = 2 * top + layout.anchors[c, p, 0], 2 * left + layout.anchors[c, p, 1]
            corner = y - radius - layout.padding[0], x - radius - layout.padding[1]
            patch = _cut(cells, finer, corner, (span + SIZE - 1, responses.shape[1] + SIZE - 1), buffer)
            _correlate(patch, filters.parts[c, p], responses)
            scores = filters.displacement[c, p]
            for j, k in np.ndindex(side, side):
                best, y0, x0 = -np.inf, y + 2 * j, x + 2 * k
                if 0 <= y0 < rows + layout.fringe[0] and 0 <= x0 < cols + layout.fringe[1]:
                    for dx in range(max(-radius, -x0), min(radius + 1, cols - x0)):
                        for dy in range(max(-radius, -y0), min(radius + 1, rows - y0)):
                            score = responses[2 * j + radius + dy, 2 * k + radius + dx]
                            score += scores[0, RADIUS + dy] + scores[1, RADIUS + dx]
                            if score > best:
                                best, moves[n, j, k, p, 0], moves[n, j, k, p, 1] = score, dy, dx
                parts[n, j, k, p] = best
    return roots, parts, moves


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _root(cells: Cells, level: int, filters: Filters, c: int, y: int, x: int, buffer: np.ndarray) -> float:
    (rows, cols), (pad_y, pad_x) = filters.layout.root_sizes[c], filters.layout.padding
    height, width = cells.shapes[level]
    if not (0 <= y <= height + 2 * pad_y - rows and 0 <= x <= width + 2 * pad_x - cols):
        return -np.inf
    patch, total = _cut(cells, level, (y - pad_y, x - pad_x), (rows, cols), buffer), np.float32(0)
    for row in range(rows):
        weights, line = filters.roots[c, row].ravel(), patch[row]
        for i in range(len(line)):
            total += weights[i] * line[i]
    return float(total)


@njit(cache=True, nogil=True)
def _cut(
    cells: Cells, level: int, corner: tuple[int, int], shape: tuple[int, int], buffer: np.ndarray
) -> np.ndarray:
    """(row, column and channel): some cells of a level, and of the padding around it."""
    (height, width), (top, left), (rows, cols) = cells.shapes[level], corner, shape
    depth, first, stop = cells.values.shape[1], max(left, 0), min(left + cols, width)
    patch = buffer[: rows * cols * depth]
    if top < 0 or top + rows > height or stop - first < cols:
        patch[:] = 0
        patch[TRUNCATION::depth] = 1
    values = cells.values.ravel()
    for y in range(max(top, 0), min(top + rows, height)):
        source = np.uint64((cells.starts[level] + y * width + first) * depth)
        target = np.uint64(((y - top) * cols + first - left) * depth)
        for i in range(np.uint64(max(stop - first, 0) * depth)):
            patch[target + i] = values[source + i]
    return patch.reshape(rows, cols * depth)


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _correlate(patch: np.ndarray, part: np.ndarray, out: np.ndarray) -> None:
    weights, depth = part.reshape(SIZE, -1), np.uint64(part.shape[2])
    for y in range(out.shape[0]):
        for x in range(0, out.shape[1], BLOCK):
            a = b = c = d = e = np.float32(0)
            start = np.uint64(x) * depth
            for i in range(np.uint64(weights.shape[1])):  # vectorised, with the rows unrolled
                for row in range(SIZE):
                    weight, at, line = weights[row, i], start + i, np.uint64(y + row)
                    a += weight * patch[line, at]
                    b += weight * patch[line, at + depth]
                    c += weight * patch[line, at + depth + depth]
                    d += weight * patch[line, at + np.uint64(3) * depth]
                    e += weight * patch[line, at + np.uint64(4) * depth]
            out[y, x], out[y, x + 1], out[y, x + 2], out[y, x + 3], out[y, x + 4] = a, b, c, d, e
