"""What class context and topic context share: correcting detections' logits from the rest of the image."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from mocodet.core.rows import Detections, Found, Truth
from mocodet.learners.folds import UNSEEN, apply_linear, fit_logistics
from mocodet.learners.linear import Linear
from mocodet.metrics.rows import outcomes
from mocodet.metrics.voc import IGNORED, TRUE

ABSENT = -4.0  # a class whose best logit is lower counts as absent

Features = Callable[[str], np.ndarray]  # a row for each detection of a class
Corrections = dict[str, tuple[Linear, ...]]


def best_scores(found: Found, images: int) -> np.ndarray:
    """(image, class): the highest logit."""
    best = np.full((len(found), images), ABSENT)
    for row, detections in zip(best, found.values(), strict=True):
        np.maximum.at(row, detections.image, detections.score)
    return best.T


def fit_corrections(
    found: Found, features: Features, truths: Mapping[str, Truth], fold: np.ndarray, folds: int, l2: float
) -> Corrections:
    """`fold` has a row for each image. Duplicates are negatives, as they are for AP."""
    models = {}
    for label, own in found.items():
        outcome = outcomes(own, truths[label])
        used = np.where(outcome == IGNORED, UNSEEN, fold[own.image])
        models[label] = fit_logistics(features(label), outcome == TRUE, used, folds, l2, own.score)
    return models


def corrected(
    found: Found, features: Features, models: Corrections, fold: np.ndarray
) -> dict[str, Detections]:
    return {
        label: replace(
            own, score=own.score + apply_linear(models[label], features(label), fold[own.image])[:, 0]
        )
        for label, own in found.items()
    }
