"""Bootstrapping: train, add the hard negatives, train again."""

import logging
from collections.abc import Callable

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from mocodet.evolve.examples import hardest
from mocodet.settings import Settings

log = logging.getLogger(__name__)


class BootstrapSettings(Settings):
    rounds: NonNegativeInt = 1
    negatives: PositiveInt = 4000


def bootstrap[Model](
    train: Callable[[np.ndarray], Model],
    score: Callable[[Model], np.ndarray],
    positive: np.ndarray,
    start: np.ndarray,
    settings: BootstrapSettings,
) -> Model:
    """Train on all positives and a growing cache of negatives, first those that `start` scores highest.

    `train` takes ascending rows; `score` scores every row. Each round adds those of the model's
    `settings.negatives` hardest negatives that the cache lacks, and the loop ends when there are none.
    """
    negatives = np.flatnonzero(~positive)
    cache = np.union1d(np.flatnonzero(positive), hardest(negatives, start, settings.negatives))
    model = train(cache)
    for number in range(1, settings.rounds + 1):
        added = np.setdiff1d(hardest(negatives, score(model), settings.negatives), cache)
        log.info("bootstrap round %d: %d hard negatives added to %d examples", number, len(added), len(cache))
        if not len(added):
            break
        cache = np.union1d(cache, added)
        model = train(cache)
    return model
