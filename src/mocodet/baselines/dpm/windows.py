"""From scores to boxes: thresholding, part placement, box prediction and suppression.

Boxes in this module are release 5's, 1-based and inclusive, and computed in its order of operations:
overlaps of exactly 0.5 occur on the cell grid, where the last bit decides. `zero_based` converts them.
"""

from dataclasses import dataclass

import numpy as np

from mocodet.baselines.dpm.correlation import SIZE
from mocodet.baselines.dpm.deformation import place
from mocodet.baselines.dpm.scoring import LevelScores, Scorer, Transformed
from mocodet.core.boxes import extent
from mocodet.core.kernels import kernel
from mocodet.core.nms import suppress
from mocodet.core.rows import Rows

NMS_OVERLAP = 0.5


@dataclass(frozen=True)
class Windows(Rows):
    score: np.ndarray
    component: np.ndarray
    level: np.ndarray
    corner: np.ndarray  # (n, 2): the root's y, x in the padded level
    box: np.ndarray  # clipped to the image

    @property
    def extent(self) -> np.ndarray:
        """Width, height, width, height: the units of box prediction."""
        return np.maximum(extent(self.box), 1e-6)


class Scan:
    """One model's scores on one image."""

    def __init__(self, scorer: Scorer, image: Transformed) -> None:
        self.scorer, self.pyramid = scorer, image.pyramid
        self.levels: list[LevelScores] = scorer.score(image)

    def windows(self, threshold: float) -> Windows:
        """The best component at each position, where it scores above `threshold` and touches the image."""
        return self._windows([_best_above(level.scores, threshold) for level in self.levels])

    def every_window(self) -> Windows:
        """Each component at each position at which it touches the image."""
        placed = [(level.scores, np.isfinite(level.scores)) for level in self.levels]
        return self._windows([(scores[finite], np.argwhere(finite)) for scores, finite in placed])

    def scores(self, windows: Windows) -> np.ndarray:
        """The scores of windows that a model of the same shape found in the same pyramid."""
        out = np.empty(len(windows), np.float32)
        for level in self.levels:
            rows = windows.level == level.level
            out[rows] = level.scores[windows.component[rows], *windows.corner[rows].T]
        return out

    def _windows(self, found: list[tuple[np.ndarray, np.ndarray]]) -> Windows:
        """From each level's scores and their (component, y, x)."""
        score, where = (np.concatenate(column) for column in zip(*found, strict=True))
        level = np.repeat([level.level for level in self.levels], [len(scores) for scores, _ in found])
        return self.visible(score, where[:, 0], level, where[:, 1:])

    def visible(
        self, score: np.ndarray, component: np.ndarray, level: np.ndarray, corner: np.ndarray
    ) -> Windows:
        """Those of some windows that touch the image."""
        margin, sizes = self.scorer.model.margin, self.scorer.layout.root_sizes
        box, visible = self._clip(self._boxes(level, corner + margin, sizes[component] - 2 * margin))
        return Windows(score, component, level, corner, box)[visible]

    def detections(self, windows: Windows) -> tuple[np.ndarray, np.ndarray]:
        """The benchmark's scores and 0-based boxes: suppress, predict boxes, and suppress again."""
        windows = windows[suppress(windows.box, windows.score, NMS_OVERLAP, iou=False, inclusive=True)]
        boxes, visible = self.predict_boxes(windows, self.displacements(windows))
        boxes, scores = boxes[visible], windows.score[visible]
        kept = suppress(boxes, scores, NMS_OVERLAP, iou=False, inclusive=True)
        return scores[kept], zero_based(boxes[kept])

    def anchors(self, windows: Windows) -> np.ndarray:
        return 2 * windows.corner[:, None] + self.scorer.layout.anchors[windows.component]

    def displacements(self, windows: Windows) -> np.ndarray:
        """(window, part, 2): how far each part moved from its anchor, in y and x."""
        layout, anchors = self.scorer.layout, self.anchors(windows)
        out = np.zeros(anchors.shape, np.int8)
        for level in np.unique(windows.level) if out.size else ():
            rows = np.flatnonzero(windows.level == level)
            components = windows.component[rows]
            out[rows] = place(
                self.levels[level - self.pyramid.interval].parts,
                layout.padding,
                anchors[rows].reshape(-1, 2),
                layout.part_lanes[components].ravel(),
                np.concatenate(self.scorer.displacement[components]),
            ).reshape(len(rows), -1, 2)
        return out

    def part_scores(self, windows: Windows) -> np.ndarray:
        """(window, part): each part's response at its best place, less the cost of going there."""
        cells, lanes = self.anchors(windows) // 2, self.scorer.layout.part_lanes[windows.component]
        out = np.empty(lanes.shape, np.float32)
        for level in np.unique(windows.level) if out.size else ():
            rows = windows.level == level
            out[rows] = self.levels[level - self.pyramid.interval].deformed[*cells[rows].T, lanes[rows].T].T
        return out + self.scorer.part_offsets[windows.component]

    def filter_boxes(self, windows: Windows, displacements: np.ndarray) -> np.ndarray:
        """(window, 1 + part, 4): the root's box and the parts', not clipped."""
        roots = self._boxes(windows.level, windows.corner, self.scorer.layout.root_sizes[windows.component])
        finer = windows.level[:, None] - self.pyramid.interval
        parts = self._boxes(finer, self.anchors(windows) + displacements, np.array([SIZE, SIZE]))
        return np.concatenate([roots[:, None], parts], axis=1)

    def predict_boxes(self, windows: Windows, displacements: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Boxes regressed from the filters' positions and clipped, and which of them remain visible."""
        weights = np.array([c.box_weights for c in self.scorer.model.components])[windows.component]
        shifts = np.einsum("nf,nfc->nc", self.box_features(windows, displacements), weights)
        return self._clip(windows.box + windows.extent * shifts)

    def box_features(self, windows: Windows, displacements: np.ndarray) -> np.ndarray:
        """The x and y of each filter's centre, from the window's centre and in units of its size; then 1."""
        corners = self.filter_boxes(windows, displacements) - windows.box[:, None]
        offsets = (corners[..., :2] + corners[..., 2:]) / 2 / windows.extent[:, None, :2]
        return np.column_stack([offsets.reshape(len(windows), 2 * offsets.shape[1]), np.ones(len(windows))])

    def _boxes(self, level: np.ndarray, corner: np.ndarray, size: np.ndarray) -> np.ndarray:
        zoom = (self.pyramid.cell / self.pyramid.scales[level])[..., None]
        start = (corner - (self.scorer.layout.padding - 1)) * zoom
        end = start + size * zoom - 1
        return np.concatenate([start[..., ::-1], end[..., ::-1]], axis=-1) + 1

    def _clip(self, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        first, last = np.maximum(boxes[:, :2], 1), np.minimum(boxes[:, 2:], self.pyramid.size[::-1])
        return np.hstack([first, last]), (last - first + 1 > 0).all(axis=1)


def zero_based(boxes: np.ndarray) -> np.ndarray:
    return boxes - (1, 1, 0, 0)


@kernel()
def _best_above(scores: np.ndarray, threshold: float) -> tuple[np.ndarray, np.ndarray]:
    """Scores and (component, y, x) of the positions whose best component exceeds the threshold."""
    flat = scores.reshape(len(scores), -1)
    best = flat[0].copy()
    for c in range(1, len(flat)):
        for i in range(len(best)):
            best[i] = flat[c, i] if flat[c, i] > best[i] else best[i]
    found = np.flatnonzero(best > threshold)
    where = np.empty((len(found), 3), np.int64)
    for n, index in enumerate(found):
        where[n, 0] = flat[:, index].argmax()
        where[n, 1], where[n, 2] = divmod(index, scores.shape[2])
    return best[found], where
