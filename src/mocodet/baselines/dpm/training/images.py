"""The images and objects that one class is trained on, and their pyramids, kept between rounds."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace
from itertools import cycle

import numpy as np

from mocodet.core.rows import Truth
from mocodet.features.pyramid import Pyramid
from mocodet.learners.folds import UNSEEN

UNIT = 255  # training sees features as bytes
KEPT_BYTES = 1_000_000_000


@dataclass(frozen=True)
class TrainingImages:
    load: Callable[[int], np.ndarray]
    sizes: np.ndarray  # height and width
    fold: np.ndarray
    truth: Truth

    def objects(self, limit: int, rng: np.random.Generator) -> Truth:
        """At most `limit` of the boxes that count."""
        return self.truth[np.sort(rng.permutation(np.flatnonzero(self.truth.counts))[:limit])]

    def tours(
        self, megapixels: float, rng: np.random.Generator, held_out: int = UNSEEN
    ) -> Iterator[list[int]]:
        """Lists of distinct images with about so many pixels. Each goes on where the last one ended."""
        shuffled, areas = rng.permutation(len(self.fold)), self.sizes.prod(axis=1) / 1e6
        images = shuffled[self.fold[shuffled] != held_out].tolist()
        order = cycle(images)
        while True:
            tour: list[int] = []
            seen = 0.0
            while seen < megapixels and len(tour) < len(images):
                tour.append(next(order))
                seen += areas[tour[-1]]
            yield tour


@dataclass
class Pyramids:
    """Pyramids as bytes, each built once for as long as there is room."""

    room: int = KEPT_BYTES
    kept: dict[Hashable, Pyramid] = field(default_factory=dict)

    def get(self, key: Hashable, build: Callable[[], Pyramid], keep: bool = True) -> Pyramid:
        if key in self.kept:
            return self.kept[key]
        built = build()
        pyramid = replace(built, levels=[(level * UNIT + 0.5).astype(np.uint8) for level in built.levels])
        if keep and self.room > 0:
            self.kept[key] = pyramid
            self.room -= sum(level.nbytes for level in pyramid.levels)
        return pyramid


def as_features(pyramid: Pyramid) -> Pyramid:
    return replace(pyramid, levels=[level * np.float32(1 / UNIT) for level in pyramid.levels])
