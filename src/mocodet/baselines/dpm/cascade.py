"""The fast scan: a cascade that scores only the windows near the peaks of a rigid sketch of the model.

1. The sketch, each root with its parts folded into it, scores every window of every other level.
2. Its highest peaks are scored by the whole model, with parts that hardly move.
3. The windows around the best of those are scored in full, on their own level and the two beside it.

The thresholds follow from the image's scores and the size of the weights, so nothing is learned for a model.
"""

from dataclasses import replace

import numpy as np

from mocodet.baselines.dpm.correlation import SIZE
from mocodet.baselines.dpm.model import Component
from mocodet.baselines.dpm.responses import score_unit
from mocodet.baselines.dpm.scoring import Scorer, Transformed
from mocodet.baselines.dpm.sparse import Cells, Filters, score_windows
from mocodet.baselines.dpm.windows import Scan, Windows
from mocodet.core.kernels import kernel
from mocodet.features.fhog import TRUNCATION
from mocodet.features.pyramid import Pyramid

PART_SHARE = 0.5  # of a part's weights in the sketch
MOVING_GAIN = 0.16  # what a cell of a part gains by moving, for each unit of its mean absolute weight
LEVEL_STEP = 2
PEAK_SHARE, MIN_PEAKS = 0.004, 50  # of a component's windows, from the top, among which peaks are sought
PEAK_RADIUS, RADIUS = 1, 2  # cells that a part may move
SEED_SLACK, MIN_SEEDS = 0.37, 6  # seeds are the peaks within so many score units of the SVM's margin
CROWDED = 0.2  # if this share of the peaks are seeds, lower peaks may be objects too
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
        self.seed_score = -1 - SEED_SLACK * score_unit(scorer.model)


class CascadeScan(Scan):
    """It has the windows that it found, and no dense `levels`."""

    def __init__(self, cascade: Cascade, image: Prepared) -> None:
        self.scorer, self.pyramid = cascade.scorer, image.pyramid
        self._cells, self._filters = image.cells, cascade.filters
        maps, share = [level.scores for level in cascade.sketch.score(image.coarse)], PEAK_SHARE
        while True:
            scores, peaks = self._score(_highest_peaks(maps, image.sketched, share), 1, PEAK_RADIUS)
            seeds = np.count_nonzero(scores > cascade.seed_score)
            if share >= 1 or seeds <= CROWDED * len(peaks):
                break
            share *= 3
        best = np.argsort(-scores, kind="stable")[: max(seeds, MIN_SEEDS)]
        self._scores, self._found = self._score(self._around(peaks[best]), 3, RADIUS)

    def windows(self, threshold: float) -> Windows:
        above = self._scores > threshold
        found = self._found[above]
        return self.visible(self._scores[above], found[:, 0], found[:, 1], found[:, 2:])

    def displacements(self, windows: Windows) -> np.ndarray:
        return score_windows(self._cells, self._filters, _places(windows), 1, RADIUS)[2][:, 0, 0]

    def part_scores(self, windows: Windows) -> np.ndarray:
        return score_windows(self._cells, self._filters, _places(windows), 1, RADIUS)[1][:, 0, 0]

    def _around(self, seeds: np.ndarray) -> np.ndarray:
        """The corners of the 3 x 3 windows around each seed's centre, on its level and those beside it."""
        layout, scales = self.scorer.layout, self.pyramid.scales
        component, level, corner = np.split(seeds[:, None].repeat(3, axis=1), [1, 2], axis=-1)
        beside = (level + np.arange(-1, 2)[:, None]).clip(self.pyramid.interval, len(scales) - 1)
        shift = layout.root_sizes[component[..., 0]] / 2 - (layout.padding - 1)
        corner = np.rint((corner + shift) * (scales[beside] / scales[level]) - shift).astype(np.int64)
        return np.dstack([component, beside, corner - 1]).reshape(-1, 4)

    def _score(self, where: np.ndarray, side: int, radius: int) -> tuple[np.ndarray, np.ndarray]:
        """All windows of the squares, for suppression to choose among as it does in the exact scan."""
        roots, parts, _ = score_windows(self._cells, self._filters, where, side, radius)
        bias = self.scorer.bias(self.pyramid.scales[where[:, 1]], where[:, 0]).astype(np.float32)
        scores = roots + parts.sum(axis=-1) + bias[:, None, None]
        n, y, x = np.nonzero(np.isfinite(scores))
        places = where[n]
        places[:, 2:] += np.column_stack([y, x])
        return scores[n, y, x], places


def _sketch(component: Component) -> Component:
    rows, cols, depth = component.root.shape
    parts = PART_SHARE * component.parts.astype(float)  # in float64, mirror images stay exact ones
    # Parts gain by moving only where there is an image, so the sketch charges for padding instead.
    parts[..., TRUNCATION] -= MOVING_GAIN * np.abs(component.parts[..., :TRUNCATION]).mean(
        axis=-1, dtype=float
    )
    fine = np.zeros((2 * rows + SIZE, 2 * cols + SIZE, depth))
    for part, (y, x) in zip(parts, component.anchors.clip(0, (2 * rows, 2 * cols)), strict=True):
        fine[y : y + SIZE, x : x + SIZE] += part
    folded = fine[:-SIZE, :-SIZE].reshape(rows, 2, cols, 2, depth).sum(axis=(1, 3))
    return replace(
        component,
        root=(component.root + folded).astype(np.float32),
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


@kernel()
def _peaks(scores: np.ndarray, floors: np.ndarray, level: int) -> np.ndarray:
    """The windows above their component's floor that no neighbour exceeds."""
    found, count = np.empty((scores.size, 4), np.int64), 0
    for c, y in np.ndindex(scores.shape[:2]):
        for x, score in enumerate(scores[c, y]):
            if score > floors[c] and score >= scores[c, max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2].max():
                found[count] = c, level, y, x
                count += 1
    return found[:count].copy()
