"""The size at which a detector looks at an image: small objects are enlarged, large photographs reduced.

What is then still large is cut into tiles.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from PIL import Image

from mocodet.core.rows import Detections
from mocodet.features.tiles import Tile, tiled

MAX_ZOOM = 4
MIN_MEGAPIXELS = 0.25  # the least that large photographs are reduced to
WHOLE = 1.75, 4.0  # the least and the most megapixels above which images are cut into tiles
SMALL = 0.2  # the share of a class's objects that may be smaller than intended
LEAST, AMPLE = 5, 8  # the side of a small object, in cells: below one it is enlarged, above the other reduced


class Picture(NamedTuple):
    """An image at its working size. Boxes are in the original's pixels everywhere else."""

    pixels: np.ndarray
    size: tuple[int, int]  # the original's height and width

    @property
    def zoom(self) -> np.ndarray:
        """For each coordinate of a box."""
        return np.tile(np.divide(self.pixels.shape[1::-1], self.size[::-1]), 2)

    def placed(self, boxes: np.ndarray) -> np.ndarray:
        return (boxes * self.zoom).astype(boxes.dtype)

    def restored[D: Detections](self, found: D) -> D:
        boxes = np.minimum(found.box / self.zoom, np.tile(self.size[::-1], 2))
        return replace(found, box=boxes.astype(found.box.dtype))


@dataclass(frozen=True)
class WorkingSize:
    zoom: float = 1.0
    megapixels: float | None = None  # at most, after the zoom
    least_zoom: float = 0.0  # but no image is reduced further than this
    whole: float | None = WHOLE[1]  # an image with more megapixels at its working size is cut into tiles
    tile: int = 1280  # their side, at most

    @classmethod
    def suiting(cls, sides: list[np.ndarray], areas: list[np.ndarray], cell: int) -> WorkingSize:
        """From each class's objects: the square root of their areas, and their images' megapixels."""
        small = min(np.quantile(own, SMALL) for own in sides) / cell
        zoom = float(np.clip(np.ceil(4 * LEAST / small) / 4, 1, MAX_ZOOM))
        needs = (area * (AMPLE * cell / side) ** 2 for side, area in zip(sides, areas, strict=True))
        needed = max(MIN_MEGAPIXELS, *(np.quantile(own, 1 - SMALL) for own in needs))
        every = np.concatenate(areas)
        if np.median(every) <= 1.5 * needed:
            return cls(zoom)._whole_as(every)
        # An image that is larger than all of these may hold more objects and not larger ones.
        megapixels = float(np.ceil(4 * needed) / 4)
        return cls(zoom, megapixels, float(np.sqrt(megapixels / every.max())))._whole_as(every)

    def _whole_as(self, areas: np.ndarray) -> WorkingSize:
        """Itself, cutting up the images that are clearly larger than those that training sees whole.

        Stages describe a box relative to its image, so they misjudge it in a much larger one.
        """
        seen = self.of(1000 * np.sqrt(areas)[:, None].repeat(2, axis=1)).prod(axis=1) / 1e6
        largest = seen[seen <= WHOLE[1]].max(initial=0)
        return replace(self, whole=float(np.clip(np.ceil(4 * 1.25 * largest) / 4, *WHOLE)))

    def of(self, sizes: np.ndarray) -> np.ndarray:
        """The working height and width for (..., 2) original ones."""
        return np.maximum(np.rint(sizes * self._scale(sizes)), 1).astype(np.int64)

    def tiles(self, size: Sequence[int]) -> list[Tile]:
        """For an image of this height and width. Most images are their own one tile."""
        height, width = map(int, size)
        rows, columns = self.of(np.array(size)).tolist()
        # An image that is reduced to `whole` megapixels may have a few pixels more, by rounding.
        if self.whole is None or (rows - 1) * (columns - 1) <= 1e6 * self.whole:
            return [Tile((0, 0, width, height), (rows, columns))]
        return tiled((height, width), self._scale(np.array(size)).item(), self.tile)

    def largest(self, size: Sequence[int]) -> np.ndarray:
        """The working height and width of an image's largest tile."""
        return np.array(max((tile.shape for tile in self.tiles(size)), key=math.prod))

    def __call__(self, image: np.ndarray) -> Picture:
        """All of an image, however large."""
        return _resized(image, *self.of(np.array(image.shape[:2])).tolist())

    def _scale(self, sizes: np.ndarray) -> np.ndarray:
        room = 1e6 * (self.megapixels or np.inf) / sizes.prod(axis=-1, keepdims=True)
        return np.minimum(self.zoom, np.maximum(np.sqrt(room), self.least_zoom))


def picture_of(image: np.ndarray, tile: Tile) -> Picture:
    """A tile as an image of its own."""
    return _resized(np.ascontiguousarray(tile.cut(image)), *tile.shape)


def _resized(image: np.ndarray, height: int, width: int) -> Picture:
    size = image.shape[:2]
    if (height, width) != size:
        resized = Image.fromarray(image).resize((width, height), Image.Resampling.BICUBIC, reducing_gap=3)
        image = np.asarray(resized)
    return Picture(image, size)
