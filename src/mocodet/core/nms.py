"""Greedy non-maximum suppression."""

import numpy as np

from mocodet.core.kernels import kernel

MAX_CELLS = 256  # along each side of the grid in which survivors are looked up


def suppress(
    boxes: np.ndarray,
    scores: np.ndarray,
    overlap: float,
    *,
    iou: bool,
    inclusive: bool = False,
    limit: int = -1,
    groups: np.ndarray | None = None,
) -> np.ndarray:
    """The rows kept, best first, up to `limit` of them. Of equal scores the later row goes first.

    A box goes when its intersection with a better one exceeds `overlap` of their union (`iou`), or else
    of its own area. `inclusive` boxes name their last pixel, as in release 5. Boxes that have the same
    number in `groups` leave each other alone.
    """
    order = np.argsort(scores, kind="stable")[::-1]
    if not len(order):
        return order
    ranked = np.ascontiguousarray(boxes[order], np.float64)
    numbers = (order if groups is None else groups[order]).astype(np.int64)
    return order[_survivors(ranked, numbers, overlap, iou, float(inclusive), limit)]


@kernel()
def _survivors(
    boxes: np.ndarray, groups: np.ndarray, overlap: float, iou: bool, pixel: float, limit: int
) -> np.ndarray:
    """Each cell of a grid lists the survivors that reach into it, so a box meets only those near it."""
    areas = (boxes[:, 2] - boxes[:, 0] + pixel) * (boxes[:, 3] - boxes[:, 1] + pixel)
    left, right = _cells(boxes[:, 0], boxes[:, 2] + pixel)
    top, bottom = _cells(boxes[:, 1], boxes[:, 3] + pixel)
    latest = np.full((max(bottom.max(), 0) + 1, max(right.max(), 0) + 1), -1)  # each cell's last entry
    entries = [(0, 0) for _ in range(0)]  # a survivor, and the cell's entry before it

    def covered(b: int, entry: int) -> bool:
        while entry >= 0:
            a, entry = entries[entry]
            width = min(boxes[a, 2], boxes[b, 2]) - max(boxes[a, 0], boxes[b, 0]) + pixel
            height = min(boxes[a, 3], boxes[b, 3]) - max(boxes[a, 1], boxes[b, 1]) + pixel
            if width > 0 and height > 0 and groups[a] != groups[b]:
                shared = width * height
                if shared / (areas[a] + areas[b] - shared if iou else areas[b]) > overlap:
                    return True
        return False

    kept, count = np.empty(len(boxes), np.int64), 0
    for b in range(len(boxes)):
        rows, columns, gone = range(top[b], bottom[b] + 1), range(left[b], right[b] + 1), False
        for y in rows:
            for x in columns:
                gone = gone or covered(b, latest[y, x])
        if gone:
            continue
        for y in rows:
            for x in columns:
                entries.append((b, latest[y, x]))
                latest[y, x] = len(entries) - 1
        kept[count] = b
        count += 1
        if count == limit:
            break
    return kept[:count]


@kernel()
def _cells(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Along one axis, each box's first and last cell. A cell is about two boxes long."""
    origin = starts.min()
    length = max(2 * np.mean(ends - starts), (ends.max() - origin) / MAX_CELLS, 1e-6)
    first, last = (starts - origin) / length, (ends - origin) / length
    return np.maximum(first.astype(np.int64), 0), np.minimum(last.astype(np.int64), MAX_CELLS)
