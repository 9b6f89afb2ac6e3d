"""Descriptors of a box and its surroundings, the image features f_I that all classes share.

A descriptor maps an (H, W, 3) image and (n, 4) boxes to an (n, d) uint8 array.
Add one to DESCRIPTORS, and the config can name it.
"""

from collections.abc import Callable, Sequence

import numpy as np
from PIL import Image

from mocodet.core.boxes import mirror_shifts
from mocodet.core.kernels import kernel
from mocodet.features.fhog import TRUNCATION, fhog
from mocodet.features.lbp import PATTERNS, uniform_patterns
from mocodet.features.resize import planar

CELL = 4  # histograms are pooled from cells of this many pixels
GRID = 3
BAND = 0.3  # the bands around a box, as a share of its size

# In units of the box: a grid in it, the box itself, and a band on each side.
REGIONS = np.array(
    [np.array([x, y, x + 1, y + 1]) / GRID for y in range(GRID) for x in range(GRID)]
    + [[0, 0, 1, 1], [-BAND, 0, 0, 1], [1, 0, 1 + BAND, 1], [0, -BAND, 1, 0], [0, 1, 1, 1 + BAND]]
)


def describe(names: Sequence[str], image: np.ndarray, boxes: np.ndarray, mirrored: np.ndarray) -> np.ndarray:
    """The named descriptors, side by side. A mirrored component's box is described in the mirrored image."""
    flipped = mirror_shifts(boxes) + np.tile([image.shape[1], 0], 2)
    views = (image, boxes[~mirrored]), (np.ascontiguousarray(image[:, ::-1]), flipped[mirrored])
    rows = np.vstack([np.hstack([DESCRIPTORS[name](*view) for name in names]) for view in views])
    return rows[np.argsort(np.argsort(mirrored, kind="stable"))]


def geometry(image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """The centre, size and area as shares of the image, and the aspect of the box and of the image."""
    size = np.array(image.shape[1::-1])
    extent = np.maximum(boxes[:, 2:] - boxes[:, :2], 1)
    share = extent / size
    aspects = extent[:, 0] / extent.sum(axis=1), np.full(len(boxes), size[0] / size.sum())
    return _bytes(
        np.column_stack([(boxes[:, :2] + extent / 2) / size, share, np.sqrt(share.prod(axis=1)), *aspects])
    )


def lbp(image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Histograms of the 59 uniform local binary patterns."""
    grey = np.pad(np.asarray(Image.fromarray(image).convert("L")), 1, mode="edge")
    return _region_histograms(uniform_patterns(grey)[None], PATTERNS, boxes)


def colour(image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Histograms of luma and of the two chroma channels, whose bins are narrow near grey."""
    luma, *chroma = map(np.asarray, Image.fromarray(image).convert("YCbCr").split())
    bins = np.digitize(np.arange(256) - 128, [-28, -14, -5, 0, 5, 14, 28]).astype(np.uint8)
    return _region_histograms(
        np.stack([luma // 32, (bins + 8).take(chroma[0]), (bins + 16).take(chroma[1])]), 24, boxes
    )


def window_fhog(image: np.ndarray, boxes: np.ndarray, cells: int = 5, cell: int = 6) -> np.ndarray:
    """FHOG of the box, warped to a square."""
    side, picture = (cells + 2) * cell, Image.fromarray(image)
    out = np.empty((len(boxes), cells, cells, TRUNCATION), np.float32)
    for row, box in enumerate(np.clip(boxes, 0, 2 * picture.size).tolist()):
        window = picture.resize((side, side), Image.Resampling.BOX, box=tuple(box))
        out[row] = fhog(planar(np.asarray(window)), cell)[..., :TRUNCATION]
    return _bytes(2 * out.reshape(len(boxes), cells * cells * TRUNCATION))


DESCRIPTORS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "geometry": geometry,
    "lbp": lbp,
    "colour": colour,
    "fhog": window_fhog,
}


def _bytes(shares: np.ndarray) -> np.ndarray:
    return np.rint(255 * np.clip(shares, 0, 1)).astype(np.uint8)


def _region_histograms(codes: np.ndarray, bins: int, boxes: np.ndarray) -> np.ndarray:
    """Square roots of the bins' shares in each of REGIONS and in the whole image."""
    table = _integral_histogram(codes, bins)
    limit = np.tile(np.array(table.shape[1::-1]) - 1, 2)
    corners = np.tile(boxes[:, None, :2], 2) + REGIONS * np.tile(boxes[:, None, 2:] - boxes[:, None, :2], 2)
    whole = np.broadcast_to(limit * (0, 0, 1, 1), (len(boxes), 1, 4))
    x0, y0, x1, y1 = np.hstack([np.clip(np.rint(corners / CELL).astype(int), 0, limit), whole]).transpose(
        2, 0, 1
    )
    counts = (table[y1, x1] - table[y0, x1] - table[y1, x0] + table[y0, x0]).astype(np.float32)
    shares = len(codes) * counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1)
    return _bytes(np.sqrt(shares)).reshape(len(boxes), (len(REGIONS) + 1) * bins)


@kernel()
def _integral_histogram(codes: np.ndarray, bins: int) -> np.ndarray:
    _, height, width = codes.shape
    table = np.zeros((-(-height // CELL) + 1, -(-width // CELL) + 1, bins), np.int32)
    for plane in codes:
        for y in range(height):
            row = table[y // CELL + 1]
            for x in range(width):
                row[np.uint64(x // CELL + 1), plane[y, x]] += 1
    for y in range(1, table.shape[0]):
        running = np.zeros(bins, np.int32)
        for x in range(1, table.shape[1]):
            for b in range(bins):
                running[b] += table[y, x, b]
                table[y, x, b] = table[y - 1, x, b] + running[b]
    return table
