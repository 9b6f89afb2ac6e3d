"""What class context and topic context share: correcting detections' logits from the rest of the image."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from mocodet.core.overlaps import overlapping
from mocodet.core.rows import Detections, Found, Truth
from mocodet.learners.folds import UNSEEN, apply_linear, fit_logistics
from mocodet.learners.linear import Linear
from mocodet.metrics.rows import outcomes
from mocodet.metrics.voc import IGNORED, TRUE

ABSENT = -4.0  # a class whose best logit is lower counts as absent
LIFT = 1.0  # see `corrected`
EMPTIED = 2  # one training image in so many is also shown without its objects

Features = Callable[[str], np.ndarray]  # a row for each detection of a class
Corrections = dict[str, tuple[Linear, ...]]


def best_scores(found: Found, images: int) -> np.ndarray:
    """(image, class): the highest logit."""
    best = np.full((len(found), images), ABSENT)
    for row, detections in zip(best, found.values(), strict=True):
        np.maximum.at(row, detections.image, detections.score)
    return best.T


def with_empty_images(
    found: Found, truths: Mapping[str, Truth], fold: np.ndarray
) -> tuple[Found, np.ndarray]:
    """Add copies of some training images that lack all detections on an object. Also each image's original.

    Where every image holds an object, context would learn that an image's best box is right however weak
    it is, and then find objects in empty images.
    """
    copied = np.flatnonzero(fold != UNSEEN)[::EMPTIED]
    objects = Truth.concatenate(truths.values())

    def extended(own: Detections) -> Detections:
        chosen = own[np.isin(own.image, copied)]
        rest = chosen[np.setdiff1d(np.arange(len(chosen)), overlapping(chosen, objects)[0])]
        return Detections.concatenate([own, replace(rest, image=len(fold) + copied.searchsorted(rest.image))])

    return {label: extended(own) for label, own in found.items()}, np.append(np.arange(len(fold)), copied)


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
    found: Found, features: Features, models: Corrections, fold: np.ndarray, lift: float | None = None
) -> dict[str, Detections]:
    """No logit ends more than `lift` above the best that its image had, of whichever class.

    An image with nothing in it may be unlike any training image, and a linear model has no bounds.
    """
    best = best_scores(found, len(fold)).max(axis=1)

    def scores(label: str, own: Detections) -> np.ndarray:
        score = own.score + apply_linear(models[label], features(label), fold[own.image])[:, 0]
        if lift is None:
            return score
        return np.minimum(score, best[own.image] + lift * np.tanh((score - best[own.image]) / lift))

    return {label: replace(own, score=scores(label, own)) for label, own in found.items()}
