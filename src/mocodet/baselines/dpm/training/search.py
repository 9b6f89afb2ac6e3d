"""Finding examples with the current model: latent positives, and hard negatives."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import islice, repeat
from typing import NamedTuple

import numpy as np

from mocodet.baselines.dpm.model import Model, mirror_offsets
from mocodet.baselines.dpm.scoring import Scorer, Transformed
from mocodet.baselines.dpm.training.images import Pyramids, TrainingImages, as_features
from mocodet.baselines.dpm.training.vectors import window_rows
from mocodet.baselines.dpm.windows import Scan, Windows, zero_based
from mocodet.core.boxes import area, claim, extent, iou, mirror_shifts
from mocodet.core.rows import Truth
from mocodet.features.pyramid import Pyramid, build_pyramid, partial_pyramid

POSITIVE, NEGATIVE = 0.7, 0.3  # IoU with the object, at least; with every object, below
TOLERATED = 0.6  # where no window fits better
LATENT_INTERVAL, MINING_INTERVAL = 5, 4  # levels an octave
HARD = -1.002
CHUNK = 2000  # windows that are compared with an image's objects at a time
TRUNCATED = 2.4  # at the image's edge, a window may have this many times the area of its object


class Example(NamedTuple):
    view: int
    image: int
    row: np.ndarray
    score: float


class Positive(NamedTuple):
    example: Example
    offsets: np.ndarray  # box prediction's features
    shifts: np.ndarray  # and its targets


@dataclass
class _Object:
    image: int
    crop: tuple[slice, slice]
    box: np.ndarray  # in the crop
    scales: np.ndarray
    view: int | None
    windows: Windows | None = None  # those that overlap it enough


class Search:
    """For models of one shape. With `views`, each object keeps to its own.

    The pyramids of the objects and of the `revisited` images are kept.
    """

    def __init__(
        self,
        shape: Model,
        data: TrainingImages,
        objects: Truth,
        views: np.ndarray | None,
        revisited: Container[int] = (),
    ) -> None:
        self._data, self._sampling, self._pyramids = data, shape.sampling, Pyramids()
        self._load, self._revisited = lru_cache(1)(data.load), revisited
        self._objects = [
            _surroundings(shape, int(image), box, data.sizes[image], None if views is None else views[n])
            for n, (image, box) in enumerate(zip(objects.image, objects.box, strict=True))
        ]

    def positives(self, model: Model) -> Iterator[Positive]:
        """The best window on each object. One that is too small or of an odd shape has none."""
        scorer, views = Scorer(model), np.array([component.view for component in model.components])
        for number, own in enumerate(self._objects):
            if not len(own.scales) or (own.windows is not None and not len(own.windows)):
                continue
            pyramid = self._pyramids.get(("object", number), partial(self._around, own))
            scan = Scan(scorer, Transformed(as_features(pyramid)))
            if own.windows is None:
                every = scan.every_window()
                allowed = True if own.view is None else views[every.component] == own.view
                overlap = allowed * iou(zero_based(every.box), own.box)
                own.windows = every[overlap >= np.clip(overlap.max(initial=0), TOLERATED, POSITIVE)]
            if len(own.windows):
                scored = replace(own.windows, score=scan.scores(own.windows))
                yield _positive(scan, pyramid, scored[[scored.score.argmax()]], own)

    def negatives(self, scorer: Scorer, image: int, most: int, lifelike: float) -> list[Example]:
        """An image's hardest windows away from its objects.

        A window that scores above `lifelike` may be an object without a label. It counts once, and the
        windows around it, which would outvote a labelled object, do not.
        """
        sampling = self._sampling._replace(interval=MINING_INTERVAL)
        pyramid = self._pyramids.get(
            ("image", image), lambda: build_pyramid(self._load(image), sampling), image in self._revisited
        )
        scan = Scan(scorer, Transformed(as_features(pyramid)))
        windows, truth = scan.windows(HARD), self._data.truth[self._data.truth.image == image]
        windows = windows[np.argsort(-windows.score, kind="stable")]
        windows = windows[np.fromiter(islice(_free(windows, truth, lifelike), most), np.int64)]
        rows = window_rows(scan, pyramid, windows, scan.displacements(windows))
        views = (scorer.model.components[component].view for component in windows.component)
        return list(map(Example, views, repeat(image), rows, windows.score))

    def _around(self, own: _Object) -> Pyramid:
        return partial_pyramid(self._load(own.image)[own.crop], self._sampling, own.scales)


def _free(windows: Windows, truth: Truth, lifelike: float) -> Iterator[int]:
    """The windows that lie on no object, nor on an earlier one that scores above `lifelike`.

    In a crowd, thousands of windows on objects come before the first of them.
    """
    unlabelled = np.empty((0, 4))
    for start in range(0, len(windows), CHUNK):
        boxes = zero_based(windows.box[start : start + CHUNK])
        free = claim(boxes[:, None], truth.box, truth.ignore).max(axis=1, initial=0) < NEGATIVE
        free &= iou(boxes[:, None], unlabelled).max(axis=1, initial=0) < NEGATIVE
        for n in np.flatnonzero(free).tolist():
            if free[n]:
                yield start + n
                if windows.score[start + n] > lifelike:
                    unlabelled = np.vstack([unlabelled, boxes[n]])
                    free &= iou(boxes, boxes[n]) < NEGATIVE


def _surroundings(shape: Model, image: int, box: np.ndarray, size: np.ndarray, view: int | None) -> _Object:
    """The piece of the image and the scales in which a window can overlap the box enough."""
    sides = shape.cell * (shape.root_sizes - 2 * shape.margin)
    at_edge = (box[:2] < 0.02 * size[::-1]).any() or (box[2:] > 0.98 * size[::-1]).any()
    scales = 2.0 ** (-np.arange(12 * LATENT_INTERVAL) / LATENT_INTERVAL)
    ratios = sides.prod(axis=1) / scales[:, None] ** 2 / area(box)
    scales = scales[((ratios >= POSITIVE) & (ratios <= (TRUNCATED if at_edge else 1 / POSITIVE))).any(axis=1)]
    spare = 0.2 * extent(box) + (3 + shape.margin) * shape.cell / scales.max(initial=1e-3)
    x0, y0, x1, y1 = np.rint(box + spare * (-1, -1, 1, 1)).clip(0, np.tile(size[::-1], 2)).astype(int)
    return _Object(image, (slice(y0, y1), slice(x0, x1)), box - (x0, y0, x0, y0), scales, view)


def _positive(scan: Scan, pyramid: Pyramid, best: Windows, own: _Object) -> Positive:
    component, displacements = scan.scorer.model.components[best.component[0]], scan.displacements(best)
    (row,) = window_rows(scan, pyramid, best, displacements)
    (offsets,) = scan.box_features(best, displacements)
    (shifts,) = (own.box - zero_based(best.box)) / best.extent
    if component.mirrored:
        offsets, shifts = mirror_offsets(offsets), mirror_shifts(shifts)
    return Positive(Example(component.view, own.image, row, best.score[0]), offsets, shifts)
