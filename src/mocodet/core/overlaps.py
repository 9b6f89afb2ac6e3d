"""Finding the boxes that overlap, without forming all pairs: an image may hold many thousands."""

from typing import Protocol

import numpy as np

from mocodet.core.kernels import kernel


class Placed(Protocol):
    """Rows of boxes in numbered images, such as detections or labels."""

    @property
    def image(self) -> np.ndarray: ...

    @property
    def box(self) -> np.ndarray: ...


def overlapping(left: Placed, right: Placed) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of rows whose boxes are in the same image and share some area, ascending."""
    image = np.concatenate([left.image, right.image]).astype(np.int64)
    boxes = np.concatenate([left.box, right.box]).astype(np.float64)
    order = np.lexsort((boxes[:, 0], image))
    pairs = np.sort(order[_sweep(image[order], boxes[order], order < len(left.image))], axis=1)
    rows, columns = pairs[np.lexsort((pairs[:, 1], pairs[:, 0]))].T
    return rows, columns - len(left.image)


@kernel()
def _sweep(image: np.ndarray, boxes: np.ndarray, is_left: np.ndarray) -> np.ndarray:
    """Boxes come by image and from left to right, so each meets only those that begin before it ends."""
    pairs, count = np.empty((len(boxes), 2), np.int64), 0
    for a in range(len(boxes)):
        for b in range(a + 1, len(boxes)):
            if image[b] != image[a] or boxes[b, 0] >= boxes[a, 2]:
                break
            height = min(boxes[a, 3], boxes[b, 3]) - max(boxes[a, 1], boxes[b, 1])
            if is_left[a] != is_left[b] and height > 0 and boxes[b, 2] > boxes[b, 0]:
                if count == len(pairs):
                    pairs = np.concatenate((pairs, pairs))
                pairs[count] = a, b
                count += 1
    return pairs[:count]
