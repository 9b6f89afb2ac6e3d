"""From the tiles that a run's jobs work on, back to the images that its results speak of."""

from dataclasses import replace

import numpy as np

from mocodet.core.rows import Detections, runs
from mocodet.features.tiles import Tile, joined
from mocodet.jobs.annotations import read_columns, read_images
from mocodet.jobs.planner import Inputs


class Wholes:
    """A run's `images` as the data set has them."""

    def __init__(self, inputs: Inputs) -> None:
        self.images, self._working = read_images(inputs.whole_images), inputs.working
        pieces = read_columns(inputs.images)
        numbers = {name: number for number, name in enumerate(self.images.name)}
        self._image_of = np.array([numbers[name] for name in pieces["image"]], np.int32)
        self._tile_of = pieces["tile"]

    def tiles(self, image: int) -> list[Tile]:
        return self._working.tiles(self.images.size[image])

    def first_tile(self, image: int) -> int:
        """Its row among the tiles of all images."""
        return int(np.searchsorted(self._image_of, image))

    def joined(self, found: Detections) -> Detections:
        """A step's detections of one class, as `detect` gives them for the whole images."""
        if not self._tile_of.any():
            return found
        images = [found[:0]]
        for image, rows in runs(self._image_of[found.image]):
            own = joined(replace(found[rows], image=self._tile_of[found.image[rows]]), self.tiles(image))
            images.append(replace(own, image=np.full(len(own), image, np.int32)))
        return Detections.concatenate(images)
