"""The check that the model which ships scores windows as its fold models do.

Later stages learn from the fold models' scores, and are then applied to the shipped model's. A fold model
is compared on images that it was trained on: on its own fold it differs by design.
"""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from mocodet.baselines.dpm.model import Model
from mocodet.baselines.dpm.scoring import Scorer, Transformed
from mocodet.baselines.dpm.training.cache import NEVER
from mocodet.baselines.dpm.windows import Scan
from mocodet.core.errors import InputError
from mocodet.features.pyramid import build_pyramid

log = logging.getLogger(__name__)

INTERVAL = 2  # levels an octave
BEST = 100  # the windows of an image that are compared
BACKGROUND = -1.0  # the SVM's margin; how far below it a window scores does not matter
TOLERANCE = 1.0  # half the way from the background to an object


def check_agreement(
    model: Model, fold_models: Sequence[Model], images: Iterable[tuple[int, np.ndarray]]
) -> None:
    """Raise an `InputError` if the model's best windows score far lower in a fold model, or the reverse.

    `images` are a few training images, each after the number of its fold. No label is read.
    """
    for fold, (higher, lower) in differences(model, fold_models, images).items():
        log.info("best windows: %.2f higher and %.2f lower than without fold %d", higher, lower, fold)
        if max(higher, lower) > TOLERANCE:
            difference = (
                f"its best windows {higher:.1f} higher than the model without fold {fold} does"
                if higher > lower
                else f"the best windows of the model without fold {fold} {lower:.1f} lower than that does"
            )
            raise InputError(
                f"the baseline of {model.label} does not behave as it was cross-validated: it scores "
                f"{difference} (at most {TOLERANCE:g} is sound), so mining has not settled; raise "
                "training.part_rounds, training.root_rounds or training.round_megapixels in the run's config"
            )


def differences(
    model: Model, fold_models: Sequence[Model], images: Iterable[tuple[int, np.ndarray]]
) -> dict[int, np.ndarray]:
    """For each fold: how much higher the model scores its own best windows, and how much lower the other's.

    A fold that holds all objects, or all of the images, leaves nothing to compare.
    """
    scorer, sampling = Scorer(model), model.sampling._replace(interval=INTERVAL)
    others = {fold: Scorer(other) for fold, other in enumerate(fold_models) if _has_seen_objects(other)}
    found: dict[int, list[tuple[float, float]]] = {}
    for own_fold, image in images:
        levels = Transformed(build_pyramid(image, sampling))
        scan = Scan(scorer, levels)
        for fold in others.keys() - {own_fold}:
            other = Scan(others[fold], levels)
            found.setdefault(fold, []).append((_lead(scan, other), _lead(other, scan)))
    return {fold: np.mean(found[fold], axis=0) for fold in sorted(found)}


def _has_seen_objects(model: Model) -> bool:
    return any((component.bias != NEVER).any() for component in model.components)


def _lead(scan: Scan, other: Scan) -> float:
    """By how much a scan's best windows outscore, on average, the other's best component in their places."""
    windows = scan.windows(BACKGROUND)
    windows = windows[np.argsort(-windows.score, kind="stable")[:BEST]]
    components = range(len(other.scorer.model.components))
    scores = [other.scores(replace(windows, component=np.full(len(windows), k))) for k in components]
    return float((windows.score - np.max(scores, axis=0, initial=BACKGROUND)).sum() / BEST)
