"""Slow, obvious versions of the kernels."""

import math
from itertools import product

import numpy as np


def resize(image, scale):
    """(H, W, 3) by area average."""

    def weights(n):
        m = math.floor(n * scale + 0.5)
        edges, cells = np.arange(m + 1) * n / m, np.arange(n)
        overlap = np.minimum(edges[1:, None], cells + 1) - np.maximum(edges[:-1, None], cells)
        return np.where(overlap > 1e-3, overlap * m / n, 0)

    return np.einsum("ay,bx,yxc->abc", weights(image.shape[0]), weights(image.shape[1]), image, optimize=True)


def fhog(image, k):
    image = image.astype(float)
    height, width, _ = image.shape
    rows, cols = math.floor(height / k + 0.5), math.floor(width / k + 0.5)
    angles = np.radians(20 * np.arange(9))
    h = np.zeros((rows, cols, 18))
    for y, x in product(range(1, rows * k - 1), range(1, cols * k - 1)):
        v, u = min(y, height - 2), min(x, width - 2)
        gx, gy = image[v, u + 1] - image[v, u - 1], image[v + 1, u] - image[v - 1, u]
        c = np.argmax(gx**2 + gy**2)
        dots = np.cos(angles).round(4) * gx[c] + np.sin(angles).round(4) * gy[c]
        o = np.argmax(abs(dots))
        along_y = np.maximum(1 - abs((y + 0.5) / k - 0.5 - np.arange(rows)), 0)
        along_x = np.maximum(1 - abs((x + 0.5) / k - 0.5 - np.arange(cols)), 0)
        h[..., o + 9 * (dots[o] < 0)] += math.hypot(gx[c], gy[c]) * np.outer(along_y, along_x)
    g = h[..., :9] + h[..., 9:]
    out = np.zeros((rows - 2, cols - 2, 32))
    for y, x in product(range(1, rows - 1), range(1, cols - 1)):
        for j, (top, left) in enumerate([(y, x), (y - 1, x), (y, x - 1), (y - 1, x - 1)]):
            n = ((g[top : top + 2, left : left + 2] ** 2).sum() + 1e-4) ** -0.5
            out[y - 1, x - 1, :27] += 0.5 * np.minimum(np.append(h[y, x], g[y, x]) * n, 0.2)
            out[y - 1, x - 1, 27 + j] = 0.2357 * np.minimum(h[y, x] * n, 0.2).sum()
    return out


def pad(level, padding):
    padded = np.pad(level.astype(float), [(padding[0],) * 2, (padding[1],) * 2, (0, 0)])
    padded[..., 31] = 1
    padded[padding[0] : len(padded) - padding[0], padding[1] : padded.shape[1] - padding[1], 31] = 0
    return padded


def correlate(features, weights):
    windows = np.lib.stride_tricks.sliding_window_view(features, weights.shape)
    return np.einsum("yxzijc,ijc->yx", windows, weights)


def deform(response, weights):
    (qy, ly), (qx, lx) = weights
    rows, cols = response.shape
    wide = np.pad(response, 4, constant_values=-np.inf)
    return np.max(
        [
            wide[4 + y : 4 + y + rows, 4 + x : 4 + x + cols] - qy * y * y + ly * y - qx * x * x + lx * x
            for y, x in product(range(-4, 5), repeat=2)
        ],
        axis=0,
    )


def level_scores(model, pyramid, level):
    """(component, y, x), with every map extended to the size of the smallest filter's."""
    smallest = np.minimum(model.root_sizes.min(axis=0), 6)

    def response(index, weights):
        scores = correlate(pad(pyramid.levels[index], model.padding), weights)
        return np.pad(scores, [(0, n) for n in weights.shape[:2] - smallest], constant_values=-np.inf)

    out = []
    for component in model.components:
        total = response(level, component.root) + component.bias[min(level // model.interval - 1, 1)]
        for weights, anchor, spring in zip(
            component.parts, component.anchors, component.deformation, strict=True
        ):
            best = deform(response(level - model.interval, weights), spring)
            for position in np.ndindex(total.shape):
                y, x = 2 * np.array(position) + anchor - (model.padding - 1)
                total[position] += best[y, x] if 0 <= y < len(best) and 0 <= x < best.shape[1] else -np.inf
        out.append(total)
    return np.array(out)


def suppress(boxes, scores, overlap, iou):
    def area(x0, y0, x1, y1):
        return max(x1 - x0, 0) * max(y1 - y0, 0)

    def ratio(a, b):
        shared = area(*np.maximum(a[:2], b[:2]), *np.minimum(a[2:], b[2:]))
        return shared / (area(*a) + area(*b) - shared if iou else area(*b))

    waiting, kept = sorted(range(len(boxes)), key=lambda row: (scores[row], row)), []
    while waiting:
        kept.append(waiting.pop())
        waiting = [row for row in waiting if ratio(boxes[kept[-1]], boxes[row]) <= overlap]
    return kept


def moco(values, pairs, side):
    """The comparisons and their high-order products, for one (level, row, column) lattice."""
    radius = np.array(values.shape) // 2
    bits = np.array([values[tuple(a + radius)] < values[tuple(b + radius)] for a, b in pairs])
    edges = [np.linspace(-r - 0.5, r + 0.5, side + 1) for r in radius]
    closeness = abs(pairs[:, 0]) - abs(pairs[:, 1])
    held, tested = (np.histogramdd(closeness, edges, weights=w)[0].ravel() for w in (bits, None))
    h = held / np.maximum(tested, 1)
    return np.array([*bits, *(h[i] * h[j] for i in range(len(h)) for j in range(i, len(h)))])
