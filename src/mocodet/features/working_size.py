"""The size at which a detector looks at an image: small objects are enlarged, large photographs reduced."""

from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np
from PIL import Image

from mocodet.core.rows import Detections

D = TypeVar("D", bound=Detections)

MAX_ZOOM = 4
MEGAPIXELS = 0.25, 4.0  # the least and the most that large photographs are reduced to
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

    def restored(self, found: D) -> D:
        boxes = np.minimum(found.box / self.zoom, np.tile(self.size[::-1], 2))
        return replace(found, box=boxes.astype(found.box.dtype))


@dataclass(frozen=True)
class WorkingSize:
    zoom: float = 1.0
    megapixels: float | None = None  # at most, after the zoom

    @classmethod
    def suiting(cls, sides: list[np.ndarray], areas: list[np.ndarray], cell: int) -> "WorkingSize":
        """From each class's objects: the square root of their areas, and their images' megapixels."""
        small = min(np.quantile(own, SMALL) for own in sides) / cell
        needs = (area * (AMPLE * cell / side) ** 2 for side, area in zip(sides, areas, strict=True))
        needed = np.clip(max(np.quantile(own, 1 - SMALL) for own in needs), *MEGAPIXELS)
        # Unless the training images are reduced, a larger one may hold more objects and not larger ones.
        reduced = np.median(np.concatenate(areas)) > 1.5 * needed
        zoom = np.clip(np.ceil(4 * LEAST / small) / 4, 1, MAX_ZOOM)
        return cls(float(zoom), float(np.ceil(4 * needed) / 4) if reduced else MEGAPIXELS[1])

    def of(self, sizes: np.ndarray) -> np.ndarray:
        """The working height and width for (..., 2) original ones."""
        room = 1e6 * (self.megapixels or np.inf) / sizes.prod(axis=-1, keepdims=True)
        return np.maximum(np.rint(sizes * np.minimum(self.zoom, np.sqrt(room))), 1).astype(np.int64)

    def __call__(self, image: np.ndarray) -> Picture:
        size = image.shape[:2]
        height, width = self.of(np.array(size)).tolist()
        if (height, width) != size:
            resized = Image.fromarray(image).resize((width, height), Image.Resampling.BICUBIC, reducing_gap=3)
            image = np.asarray(resized)
        return Picture(image, size)
