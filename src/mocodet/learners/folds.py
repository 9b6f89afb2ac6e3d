"""Cross-fitting. A stage trains one model without each fold of the training images.

A training image is scored by the model that never saw it, so later stages and every decision rest on
out-of-fold scores. Any other image gets the mean of all the models.
"""

import zlib
from collections.abc import Callable, Sequence

import numpy as np

from mocodet.data.splits import seeded_parts
from mocodet.learners.linear import Linear, fit_logistic, sigmoid

UNSEEN = -1  # the fold of an image that is not a training image


def generator(seed: int, *purpose: str | int) -> np.random.Generator:
    """Random numbers that depend on the run's seed and their purpose, never on the order of jobs."""
    return np.random.default_rng([seed, *(zlib.crc32(str(part).encode()) for part in purpose)])


def assign_folds(groups: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """A fold for each image, the same for all images of a group, and whichever other images there are."""
    return np.array(seeded_parts(list(map(str, groups)), folds, salt=f"folds {seed}:"), np.int64)


def training_rows(fold: np.ndarray, held_out: int) -> np.ndarray:
    return (fold != UNSEEN) & (fold != held_out)


def out_of_fold[Model](
    models: Sequence[Model], fold: np.ndarray, predict: Callable[[Model, np.ndarray], np.ndarray]
) -> np.ndarray:
    """Combine `predict(model, rows)`, given the fold of each row."""
    if (fold == UNSEEN).all():  # as in detection, where the bookkeeping below would cost more than the models
        return sum((predict(model, np.arange(len(fold))) for model in models), np.zeros(())) / len(models)
    rows = [np.flatnonzero((fold == k) | (fold == UNSEEN)) for k in range(len(models))]
    predictions = [predict(model, own) for model, own in zip(models, rows, strict=True)]
    out = np.zeros((len(fold), *predictions[0].shape[1:]))
    for own, prediction in zip(rows, predictions, strict=True):
        out[own] += prediction
    out[fold == UNSEEN] /= len(models)
    return out


def fit_logistics(
    x: np.ndarray,
    positive: np.ndarray,
    fold: np.ndarray,
    folds: int,
    l2: float,
    offset: np.ndarray | None = None,
) -> tuple[Linear, ...]:
    """A logistic regression without each fold. Rows whose fold is UNSEEN take no part."""
    trainings = [training_rows(fold, held_out) for held_out in range(folds)]
    return tuple(
        fit_logistic(x[rows], positive[rows], l2, offset=0.0 if offset is None else offset[rows])
        for rows in trainings
    )


def apply_linear(models: Sequence[Linear], x: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """(row, output), out of fold."""
    return out_of_fold(models, fold, lambda model, rows: model(x[rows]))


def recentred(
    models: Sequence[Linear], x: np.ndarray, positive: np.ndarray, fold: np.ndarray
) -> tuple[Linear, ...]:
    """Models of a logit, each with its bias fitted to the fold that it scores.

    A fold's inputs come from its own earlier models, and are off by a constant. The next model learns to undo
    the other folds' constants, which adds to this one's, so from stage to stage the folds would drift apart.
    A bias changes no ranking within a fold, which is all that the out-of-fold figure sees.
    """
    from scipy.optimize import brentq

    def shift(logits: np.ndarray, wanted: int) -> float:
        reach = len(logits) + 1  # a unit prior holds the shift where a fold has few examples
        return brentq(lambda by: sigmoid(logits + by).sum() + by - wanted, -reach, reach)

    return tuple(
        Linear(model.weights, model.bias + shift(model(x[fold == k])[:, 0], positive[fold == k].sum()))
        for k, model in enumerate(models)
    )
