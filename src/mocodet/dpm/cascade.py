"""The fast scan: a cascade that scores only the windows near the peaks of a rigid sketch of the model.

1. The sketch, each root with its parts folded into it, scores every window of every other level.
2. Its highest peaks are scored by the whole model.
3. So are the windows around the best of those, on their own level and the two beside it.

Each step keeps a share of the windows, so nothing has to be learned for a model.
"""

from dataclasses import replace

import numpy as np
from numba import njit

from mocodet.dpm.correlation import SIZE
from mocodet.dpm.model import Component
from mocodet.dpm.scoring import Scorer, Transformed
from mocodet.dpm.sparse import Cells, Filters, score_windows
from mocodet.dpm.windows import Scan, Windows
from mocodet.features.pyramid import Pyramid
from mocodet.nms import suppress

PART_SHARE = 0.7  # of a part's weights in the sketch
LEVEL_STEP = 2
PEAK_SHARE, MIN_PEAKS = 0.003, 50  # of a component's windows, from the top, among which peaks are sought
RADIUS = 2  # cells that a part may move
SEED, MIN_SEEDS, SEED_OVERLAP = -1.1, 10, 0.8  # seeds are the peaks above this score, and at least so many
CROWDED, SURE = 0.3, -1.0  # if this share of the peaks scores so well, lower ones may be objects too
SAMPLE = 7  # the stride at which scores are read for their quantile


class Prepared:
    """A pyramid, laid out for every model's cascade."""

    def __init__(self, pyramid: Pyramid) -> None:
        self.pyramid, self.cells = pyramid, Cells.of(pyramid)
        self.sketched = np.arange(pyramid.interval + LEVEL_STEP // 2, len(pyramid.levels), LEVEL_STEP)
        levels = [pyramid.levels[0][:0, :0], *(pyramid.levels[k] for k in self.sketched)]
        self.coarse = Transformed(
            replace(pyramid, levels=levels, scales=pyramid.scales[[0, *self.sketched]], interval=1)
        )


class Cascade:
    """A model, prepared for the fast scan."""

    def __init__(self, scorer: Scorer) -> None:
        self.scorer, self.filters = scorer, Filters.of(scorer)
        self.sketch = Scorer(replace(scorer.model, components=tuple(map(_sketch, scorer.model.components))))


class CascadeScan(Scan):
    """It has the windows that it found, and no dense `levels`."""

    def __init__(self, cascade: Cascade, image: Prepared) -> None:
        self.scorer, self.pyramid = cascade.scorer, image.pyramid
        self._cells, self._filters = image.cells, cascade.filters
        maps, share = [level.scores for level in cascade.sketch.score(image.coarse)], PEAK_SHARE
        peaks = self._score(_highest_peaks(maps, image.sketched, share), 1)
        while share < 1 and (peaks.score > SURE).sum() > CROWDED * len(peaks):
            share *= 4
            peaks = self._score(_highest_peaks(maps, image.sketched, share), 1)
        count = max(MIN_SEEDS, int((peaks.score > SEED).sum()))
        seeds = peaks[suppress(peaks.box, peaks.score, SEED_OVERLAP, iou=True, limit=count)]
        seeds = seeds[: max(MIN_SEEDS, (seeds.score > SEED).sum())]
        self._found = self._score(self._around(seeds), 3)

    def windows(self, threshold: float) -> Windows:
        return self._found[self._found.score > threshold]

    def displacements(self, windows: Windows) -> np.ndarray:
        return score_windows(self._cells, self._filters, _places(windows), 1, RADIUS)[2][:, 0, 0]

    def part_scores(self, windows: Windows) -> np.ndarray:
        return score_windows(self._cells, self._filters, _places(windows), 1, RADIUS)[1][:, 0, 0]

    def _around(self, seeds: Windows) -> np.ndarray:
        """The corners of the 3 x 3 windows around each seed's centre, on its level and those beside it."""
        layout, scales = self.scorer.layout, self.pyramid.scales
        level = (seeds.level[:, None] + [-1, 0, 1]).clip(self.pyramid.interval, len(scales) - 1)
        shift = (layout.root_sizes[seeds.component] / 2 - (layout.padding - 1))[:, None]
        zoom = scales[level] / scales[seeds.level, None]
        corner = (seeds.corner[:, None] + shift) * zoom[..., None] - shift
        component = np.broadcast_to(seeds.component[:, None], level.shape)
        return np.dstack([component, level, np.rint(corner).astype(np.int64) - 1]).reshape(-1, 4)

    def _score(self, where: np.ndarray, side: int) -> Windows:
        """All windows of the squares, for suppression to choose among as it does in the exact scan."""
        roots, parts, _ = score_windows(self._cells, self._filters, where, side, RADIUS)
        bias = self.scorer.bias(self.pyramid.scales[where[:, 1]], where[:, 0]).astype(np.float32)
        scores = roots + parts.sum(axis=-1) + bias[:, None, None]
        n, y, x = np.nonzero(np.isfinite(scores))
        return self.visible(scores[n, y, x], where[n, 0], where[n, 1], where[n, 2:] + np.column_stack([y, x]))


def _sketch(component: Component) -> Component:
    rows, cols, depth = component.root.shape
    fine = np.zeros((2 * rows + SIZE, 2 * cols + SIZE, depth))  # in float64, mirror images stay exact ones
    for part, (y, x) in zip(component.parts, component.anchors.clip(0, (2 * rows, 2 * cols)), strict=True):
        fine[y : y + SIZE, x : x + SIZE] += part
    folded = fine[:-SIZE, :-SIZE].reshape(rows, 2, cols, 2, depth).sum(axis=(1, 3))
    return replace(
        component,
        root=(component.root + PART_SHARE * folded).astype(np.float32),
        parts=component.parts[:0],
        anchors=component.anchors[:0],
        deformation=component.deformation[:0],
    )


def _highest_peaks(maps: list[np.ndarray], levels: np.ndarray, share: float) -> np.ndarray:
    """(n, 4): component, level, y and x."""
    sample = np.hstack([scores.reshape(len(scores), -1)[:, ::SAMPLE] for scores in maps])
    rank = min(max(round(share * sample.shape[1]), MIN_PEAKS // SAMPLE), sample.shape[1])
    floors = np.partition(sample, -rank, axis=1)[:, -rank].copy()
    return np.vstack(
        [_peaks(scores, floors, level) for scores, level in zip(maps, levels.tolist(), strict=True)]
    )


def _places(windows: Windows) -> np.ndarray:
    return np.column_stack([windows.component, windows.level, windows.corner])


@njit(cache=True, nogil=True)
def _peaks(scores: np.ndarray, floors: np.ndarray, level: int) -> np.ndarray:
    """The windows above their component's floor that no neighbour exceeds."""
    found, count = np.empty((scores.size, 4), np.int64), 0
    for c, y in np.ndindex(scores.shape[:2]):
        for x, score in enumerate(scores[c, y]):
            if score > floors[c] and score >= scores[c, max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2].max():
                found[count] = c, level, y, x
                count += 1
    return found[:count].copy()
