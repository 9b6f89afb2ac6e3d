"""From scores to boxes: thresholding, part placement, box prediction and suppression.

Boxes in this module are release 5's, 1-based and inclusive, and computed in its order of operations:
overlaps of exactly 0.5 occur on the cell grid, where the last bit decides. `zero_based` converts them.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from mocodet.dpm.correlation import SIZE
from mocodet.dpm.deformation import place
from mocodet.dpm.scoring import LevelScores, Scorer, Transformed
from mocodet.nms import suppress
from mocodet.rows import Rows

NMS_OVERLAP = 0.5


@dataclass(frozen=True)
class Windows(Rows):
    score: np.ndarray
    component: np.ndarray
    level: np.ndarray
    corner: np.ndarray  # (n, 2): the root's y, x in the padded level
    box: np.ndarray  # clipped to the image


class Scan:
    """One model's scores on one image."""

    def __init__(self, scorer: Scorer, image: Transformed) -> None:
        self.scorer, self.pyramid = scorer, image.pyramid
        self.levels: list[LevelScores] = scorer.score(image)

    def windows(self, threshold: float) -> Windows:
        """The best component at each position, where it scores above `threshold` and touches the image."""
        found = [_best_above(level.scores, threshold) for level in self.levels]
        score, where = (np.concatenate(column) for column in zip(*found, strict=True))
        level = np.repeat([level.level for level in self.levels], [len(scores) for scores, _ in found])
        component, corner = where[:, 0], where[:, 1:]
        box, visible = self._clip(self._boxes(level, corner, self.scorer.layout.root_sizes[component]))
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

    def filter_boxes(self, windows: Windows, displacements: np.ndarray) -> np.ndarray:
        """(window, 1 + part, 4): the root's box and the parts', not clipped."""
        roots = self._boxes(windows.level, windows.corner, self.scorer.layout.root_sizes[windows.component])
        finer = windows.level[:, None] - self.pyramid.interval
        parts = self._boxes(finer, self.anchors(windows) + displacements, np.array([SIZE, SIZE]))
        return np.concatenate([roots[:, None], parts], axis=1)

    def predict_boxes(self, windows: Windows, displacements: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Boxes regressed from the filters' positions and clipped, and which of them remain visible."""
        filters, box = self.filter_boxes(windows, displacements), windows.box
        size = np.maximum(box[:, 2:] - box[:, :2], 1e-6)
        offsets = (
            (filters[..., :2] + filters[..., 2:]) / 2 - (box[:, None, :2] + box[:, None, 2:]) / 2
        ) / size[:, None]
        weights = np.array([c.box_weights for c in self.scorer.model.components])[windows.component]
        features = offsets.reshape(len(box), weights.shape[1] - 1)
        return self._clip(
            box + np.tile(size, 2) * (np.einsum("nf,nfc->nc", features, weights[:, :-1]) + weights[:, -1])
        )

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


@njit(cache=True, nogil=True)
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
