"""Which candidates are positive and negative examples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from pydantic import model_validator

from mocodet.core.boxes import claim
from mocodet.core.rows import Detections, Rows, Truth, runs
from mocodet.learners.folds import UNSEEN, recentred, training_rows
from mocodet.learners.linear import Linear
from mocodet.settings import Fraction, Settings

PER_OBJECT = 4


class ExampleSettings(Settings):
    positive: Fraction = 0.5
    negative: Fraction = 0.4
    hide_memorised: bool = True

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.negative > self.positive:
            raise ValueError("negative must not exceed positive")
        return self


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

    def recentred(self, models: Sequence[Linear], x: np.ndarray) -> tuple[Linear, ...]:
        return recentred(models, x, self.positive, self.training_fold)

    def best_placed(self, count: int) -> np.ndarray:
        """At most `count` positives, ascending: each object's best-placed first, so that none dominates."""
        rows = np.flatnonzero(self.positive)
        rank = self.rank(self.overlap)
        return np.sort(rows[rank < PER_OBJECT][np.argsort(rank[rank < PER_OBJECT], kind="stable")[:count]])

    def rank(self, scores: np.ndarray) -> np.ndarray:
        """For each positive, how many positives on the same object come before it by falling score."""
        objects = self.nearest[self.positive]
        order = np.lexsort((-scores[self.positive], objects))
        rank = np.empty_like(order)
        rank[order] = np.arange(len(order)) - np.searchsorted(objects[order], objects[order])
        return rank

    def without_duplicates(self, scores: np.ndarray) -> Examples:
        """Where no suppression follows, all but the best detection of an object are wrong."""
        duplicate = np.isin(np.arange(len(self)), np.flatnonzero(self.positive)[self.rank(scores) > 0])
        return replace(self, positive=self.positive & ~duplicate, negative=self.negative | duplicate)

    def memorised(self, baseline: np.ndarray) -> np.ndarray:
        """Whether a candidate is the baseline's best on an object that has others too.

        A baseline that was trained on these images learned those very windows, and scores them far above
        those of new objects. Its second-best windows behave more like new objects.
        """
        rows, rank = np.flatnonzero(self.positive), self.rank(baseline)
        has_others = np.isin(self.nearest[rows], self.nearest[rows[rank > 0]])
        return np.isin(np.arange(len(self)), rows[(rank == 0) & has_others])


def label_examples(
    candidates: Detections, truth: Truth, folds: np.ndarray, settings: ExampleSettings
) -> Examples:
    """`folds` has an entry for each image. Candidates on difficult boxes or in crowds are neither."""
    overlap, doubt = np.zeros((2, len(candidates)))
    nearest = np.zeros(len(candidates), np.int64)
    for image, objects in runs(truth.image):
        rows = slice(*np.searchsorted(candidates.image, [image, image + 1]))
        boxes, known = candidates.box[rows, None], truth[objects]
        overlaps = claim(boxes, known.box, known.ignore)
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
