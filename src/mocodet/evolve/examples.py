"""Which candidates are positive and negative examples."""

from dataclasses import dataclass

import numpy as np

from mocodet.learn.folds import UNSEEN, training_rows
from mocodet.metrics.overlap import area, intersection, iou
from mocodet.rows import Detections, Rows, Truth, runs
from mocodet.settings import ExampleSettings


@dataclass(frozen=True)
class Examples(Rows):
    """A row for each candidate. One that is neither positive nor negative takes no part in training."""

    fold: np.ndarray
    positive: np.ndarray
    negative: np.ndarray
    overlap: np.ndarray  # with the nearest object that counts
    nearest: np.ndarray  # that object's row in the truth

    @property
    def training_fold(self) -> np.ndarray:
        return np.where(self.positive | self.negative, self.fold, UNSEEN)

    def training(self, held_out: int) -> np.ndarray:
        """The rows that the model for a fold may learn from."""
        return np.flatnonzero(training_rows(self.training_fold, held_out))


def label_examples(
    candidates: Detections, truth: Truth, folds: np.ndarray, settings: ExampleSettings
) -> Examples:
    """`folds` has an entry for each image. Candidates on difficult boxes or in ignored regions are neither."""
    overlap, doubt = np.zeros((2, len(candidates)))
    nearest = np.zeros(len(candidates), np.int64)
    for image, objects in runs(truth.image):
        rows = slice(*np.searchsorted(candidates.image, [image, image + 1]))
        boxes, known = candidates.box[rows, None], truth[objects]
        overlaps = np.where(
            known.ignore, intersection(boxes, known.box) / np.maximum(area(boxes), 1), iou(boxes, known.box)
        )
        counted = overlaps * known.counts
        overlap[rows], nearest[rows], doubt[rows] = (
            counted.max(axis=1),
            objects.start + counted.argmax(axis=1),
            overlaps.max(axis=1),
        )
    fold = folds[candidates.image]
    return Examples(
        fold, overlap >= settings.positive, (doubt < settings.negative) & (fold != UNSEEN), overlap, nearest
    )


def hardest(rows: np.ndarray, scores: np.ndarray, count: int) -> np.ndarray:
    """The `count` best-scoring of `rows`, ascending."""
    return np.sort(rows[np.argsort(-scores[rows], kind="stable")[:count]])


def sample(examples: Examples, scores: np.ndarray, positives: int, negatives: int) -> np.ndarray:
    """The best-placed positives and the hardest negatives of all folds, ascending."""
    return np.union1d(
        hardest(np.flatnonzero(examples.positive), examples.overlap, positives),
        hardest(np.flatnonzero(examples.negative), scores, negatives),
    )
