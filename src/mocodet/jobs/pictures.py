"""A shard's images. Its name says what they hold, so the list of where they lie is no job's input."""

import logging
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mocodet.data.images import load_image
from mocodet.features.tiles import Tile
from mocodet.features.working_size import Picture, WorkingSize, picture_of
from mocodet.jobs.annotations import read_columns
from mocodet.jobs.cache import table_path

log = logging.getLogger(__name__)


class ImageFile(NamedTuple):
    """Where one of a shard's images lies."""

    path: str
    upright: bool
    tile: int = 0  # among those that the working size cuts the file's image into


class PictureLoader:
    """It keeps the last file decoded, as an image's tiles follow each other."""

    def __init__(self, working: WorkingSize) -> None:
        self._working, self._decoded = working, lru_cache(1)(load_image)

    def __call__(self, path: str, upright: bool, tile: int = 0) -> Picture:
        return picture_of(*self.original(path, upright, tile))

    def original(self, path: str, upright: bool, tile: int = 0) -> tuple[np.ndarray, Tile]:
        """The whole image as it is in the file, and that tile of it."""
        image = self._decoded(path, upright)
        return image, self._working.tiles(image.shape[:2])[tile]


def shard_files(shard: str) -> list[ImageFile]:
    table = read_columns(table_path(shard))
    return list(map(ImageFile, *(table[column].tolist() for column in ImageFile._fields), strict=True))


def sampled_files(shards: Sequence[str], count: int, rng: np.random.Generator) -> list[ImageFile]:
    files = [file for shard in shards for file in shard_files(shard)]
    return [files[k] for k in rng.permutation(len(files))[:count]]


def shard_memory(shard: str) -> int:
    return int(read_columns(table_path(shard))["memory"].max())


def load_pictures(files: Sequence[ImageFile], working: WorkingSize | None = None) -> Iterator[Picture]:
    """One at a time, logging the progress of whoever works on them."""
    load = PictureLoader(working or WorkingSize())
    for done, file in enumerate(files, 1):
        yield load(*file)
        if done % 50 == 0:
            log.info("%d of %d images", done, len(files))
