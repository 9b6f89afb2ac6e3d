"""Cutting a large image into tiles, and joining what was found in them.

The first pass covers the image at its working size, in tiles that overlap. Each further pass halves the
size, until one tile holds the image. Every box has one owner: the pass follows from its longer side, and
the tile from its centre. The overlap is wide enough for the owner to show all of the box.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count, product

import numpy as np

from mocodet.core.nms import suppress
from mocodet.core.rows import Detections, runs

OVERLAP, LARGEST = 0.25, 0.2  # in a tile's sides: what neighbours share, and the longest box that it owns

# Two tiles never agree exactly on a box, so each also reports those that it nearly owns:
NEAR, SIMILAR = 0.25, 1.5  # this share of their size from its core, and this factor beyond its sizes
CUT = 0.05  # a box that comes within this share of its size of a tile's inner edge may be cut off
SAME = 0.4  # the IoU above which boxes from two tiles show one object

Box = tuple[float, float, float, float]
EVERYWHERE = (-math.inf, -math.inf, math.inf, math.inf)


@dataclass(frozen=True)
class Tile:
    """A piece of an image that a detector treats as an image. All but `shape` is in the image's pixels."""

    window: tuple[int, int, int, int]  # xmin, ymin, xmax, ymax
    shape: tuple[int, int]  # its working height and width
    core: Box = EVERYWHERE  # it owns the boxes that are centred here; endless towards the image's edges
    sides: tuple[float, float] = (0, math.inf)  # and whose longer side is between these

    @property
    def size(self) -> tuple[int, int]:
        """Its height and width."""
        return self.window[3] - self.window[1], self.window[2] - self.window[0]

    @property
    def corner(self) -> np.ndarray:
        """What turns a box in the tile into one in the image."""
        return np.tile(self.window[:2], 2)

    @property
    def is_alone(self) -> bool:
        """Whether it is its image's only tile."""
        return self.sides == (0, math.inf)

    def cut(self, image: np.ndarray) -> np.ndarray:
        xmin, ymin, xmax, ymax = self.window
        return image[ymin:ymax, xmin:xmax]

    def owns(self, boxes: np.ndarray, near: float = 0, similar: float = 1) -> np.ndarray:
        """For each box of the image. Without the two tolerances, exactly one of its tiles does."""
        centres, extents = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]
        inside = (centres + near * extents >= self.core[:2]) & (centres - near * extents < self.core[2:])
        longer = extents.max(axis=1).clip(min=0)
        return inside.all(axis=1) & (longer >= self.sides[0] / similar) & (longer < self.sides[1] * similar)

    def reports(self, boxes: np.ndarray) -> np.ndarray:
        """For each box of the image, whether the tile nearly owns it, and shows all of it."""
        spare = CUT * (boxes[:, 2:] - boxes[:, :2])
        edges = np.where(np.isinf(self.core), self.core, self.window)
        clear = (boxes[:, :2] - spare > edges[:2]) & (boxes[:, 2:] + spare < edges[2:])
        return self.owns(boxes, NEAR, SIMILAR) & clear.all(axis=1)


def tiled(size: Sequence[int], zoom: float, side: int) -> list[Tile]:
    """For an image of this height and width, pass after pass and row after row.

    The first pass enlarges it by `zoom`, and a tile then has at most `side` pixels a side. The last pass
    is one tile, which may have another shape but no larger area.
    """
    (height, width), tiles, smallest = size, [], 0.0
    for halvings in count():
        scale = zoom / 2**halvings
        reach = side / scale  # a tile's side in the image
        if height * width <= reach**2:
            break
        sides = smallest, LARGEST * reach
        for (ys, core_ys), (xs, core_xs) in product(_spans(height, reach), _spans(width, reach)):
            window, core = (xs[0], ys[0], xs[1], ys[1]), (core_xs[0], core_ys[0], core_xs[1], core_ys[1])
            tiles.append(Tile(window, _scaled(ys[1] - ys[0], xs[1] - xs[0], scale), core, sides))
        smallest = sides[1]
    last = Tile((0, 0, width, height), _scaled(height, width, scale), sides=(smallest, math.inf))
    return [*tiles, last]


def joined(found: Detections, tiles: Sequence[Tile]) -> Detections:
    """One image's detections, best first, from those of its tiles. `found.image` is the tile, and sorted."""
    if tiles[0].is_alone:
        return found
    boxes, reported = found.box.astype(float), np.zeros(len(found), bool)
    for number, rows in runs(found.image):
        boxes[rows] += tiles[number].corner
        reported[rows] = tiles[number].reports(boxes[rows])
    found = replace(found, box=boxes)[reported]
    found = found[suppress(found.box, found.score, SAME, iou=True, groups=found.image)]
    return replace(found, image=np.zeros_like(found.image))


def _spans(length: int, reach: float) -> list[tuple[tuple[int, int], tuple[float, float]]]:
    """Along one axis, the fewest equal tiles of at most `reach`: each one's ends, and its core's."""
    shared = math.ceil(OVERLAP * reach)
    number = max(math.ceil((length - shared) / (math.floor(reach) - shared)), 1)
    own = math.ceil((length + (number - 1) * shared) / number)
    starts = np.linspace(0, length - own, number).round().astype(int)
    seams = [-math.inf, *((starts[1:] + starts[:-1] + own) / 2).tolist(), math.inf]
    return [((start, start + own), (seams[k], seams[k + 1])) for k, start in enumerate(starts.tolist())]


def _scaled(height: int, width: int, scale: float) -> tuple[int, int]:
    return max(round(height * scale), 1), max(round(width * scale), 1)
