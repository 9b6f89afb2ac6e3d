"""Greedy non-maximum suppression."""

import numpy as np

from mocodet.core.kernels import kernel


def suppress(
    boxes: np.ndarray,
    scores: np.ndarray,
    overlap: float,
    *,
    iou: bool,
    inclusive: bool = False,
    limit: int = -1,
) -> np.ndarray:
    """The rows kept, best first, up to `limit` of them. Of equal scores the later row goes first.

    A box goes when its intersection with a better one exceeds `overlap` of their union (`iou`), or else
    of its own area. `inclusive` boxes name their last pixel, as in release 5.
    """
    order = np.argsort(scores, kind="stable")[::-1]
    return order[
        _survivors(np.ascontiguousarray(boxes[order], np.float64), overlap, iou, float(inclusive), limit)
    ]


@kernel()
def _survivors(boxes: np.ndarray, overlap: float, iou: bool, pixel: float, limit: int) -> np.ndarray:
    areas = (boxes[:, 2] - boxes[:, 0] + pixel) * (boxes[:, 3] - boxes[:, 1] + pixel)
    kept, count = np.empty(len(boxes), np.int64), 0
    for b in range(len(boxes)):
        for a in kept[:count]:
            width = min(boxes[a, 2], boxes[b, 2]) - max(boxes[a, 0], boxes[b, 0]) + pixel
            height = min(boxes[a, 3], boxes[b, 3]) - max(boxes[a, 1], boxes[b, 1]) + pixel
            if width > 0 and height > 0:
                shared = width * height
                if shared / (areas[a] + areas[b] - shared if iou else areas[b]) > overlap:
                    break
        else:
            kept[count] = b
            count += 1
            if count == limit:
                break
    return kept[:count]
