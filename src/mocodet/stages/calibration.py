"""The stages before the first iteration: the candidates' logits and their image features."""

from dataclasses import dataclass

import numpy as np

from mocodet.evolve.examples import Examples
from mocodet.evolve.store import Block
from mocodet.features.regions import describe
from mocodet.learners.folds import apply_linear, fit_logistics
from mocodet.learners.linear import Linear
from mocodet.stages.image import ImageState

MIN_SLOPE = 0.1


def calibrate(scores: np.ndarray, examples: Examples, folds: int) -> tuple[Linear, ...]:
    """Platt scaling."""
    models = fit_logistics(scores[:, None], examples.positive, examples.training_fold, folds, l2=0.1)
    return tuple(map(increasing, models))


def increasing(model: Linear) -> Linear:
    """A calibration keeps the ranking, even where there are too few examples to confirm it."""
    return Linear(np.maximum(model.weights, MIN_SLOPE), model.bias)


def calibrated(models: tuple[Linear, ...], scores: np.ndarray, fold: np.ndarray) -> np.ndarray:
    return apply_linear(models, scores[:, None], fold)[:, 0]


@dataclass(frozen=True)
class Calibration:
    classes: dict[str, tuple[Linear, ...]]

    def apply(self, scene: ImageState) -> None:
        for label, state in scene.classes.items():
            state.calibrated = state.start = state.score = calibrated(
                self.classes[label], state.score, state.fold
            )


@dataclass(frozen=True)
class Description:
    names: list[str]

    def apply(self, scene: ImageState) -> None:
        rows = describe(self.names, scene.picture.pixels, scene.boxes, scene.column("mirrored"))
        for state, values in zip(scene.classes.values(), scene.split(rows), strict=True):
            state.blocks.append(Block("descriptors", values))
