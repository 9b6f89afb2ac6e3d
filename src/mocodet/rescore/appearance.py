"""Linear classifiers on Fisher vectors: does this box hold the class, and does this image?

The vectors have thousands of weak dimensions, which trees and feature selection cannot use from a few
hundred objects. So they enter the detector as scores, both in its starting logit and in f_I.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mocodet.evolve.examples import Examples, sample
from mocodet.evolve.store import Block, read_rows, slices
from mocodet.features.fisher import GAIN, Codebook
from mocodet.learn.folds import UNSEEN, apply_linear, fit_logistics, training_rows
from mocodet.learn.linear import Linear, fit_logistic, fit_ridge
from mocodet.scene import Scene
from mocodet.settings import AppearanceSettings

MAX_SCENES = 12_000  # more training images than this are thinned, to bound the kernel matrix


def train_scenes(
    vectors: Any, present: np.ndarray, fold: np.ndarray, folds: int, l2: float
) -> tuple[Linear, ...]:
    """Least-squares classifiers of whole images, from `present`, an (image, class) table."""
    models = []
    for held_out in range(folds):
        rows = np.flatnonzero(training_rows(fold, held_out))
        rows = rows[:: -(-len(rows) // MAX_SCENES) or 1]
        models.append(fit_ridge(_gather(vectors, rows), present[rows], l2, _norm(vectors)))
    return tuple(models)


@dataclass(frozen=True)
class ClassAppearance:
    boxes: tuple[Linear, ...]
    blend: tuple[Linear, ...]  # of the previous logit, the box's score and the image's
    scene_column: int

    @classmethod
    def train(
        cls,
        vectors: Any,
        scenes: np.ndarray,
        scene_column: int,
        examples: Examples,
        previous: np.ndarray,
        folds: int,
        settings: AppearanceSettings,
    ) -> tuple["ClassAppearance", np.ndarray]:
        """The model and its out-of-fold `features`. `scenes` holds each candidate's image's scores."""
        rows = sample(examples, previous, settings.negatives, settings.negatives)
        x, sampled = _gather(vectors, rows), examples[rows]
        boxes = tuple(
            fit_logistic(x[own], sampled.positive[own], settings.box_l2, scale=_norm(vectors), steps=20)
            for own in map(sampled.training, range(folds))
        )
        features = _features(boxes, vectors, scenes, examples.fold)
        evidence = np.column_stack([previous, features[:, 0], scenes[:, scene_column]])
        blend = fit_logistics(evidence, examples.positive, examples.training_fold, folds, l2=1)
        return cls(boxes, blend, scene_column), features

    def logits(self, previous: np.ndarray, features: np.ndarray, fold: np.ndarray) -> np.ndarray:
        return apply_linear(
            self.blend, np.column_stack([previous, features[:, [0, 1 + self.scene_column]]]), fold
        )[:, 0]


@dataclass(frozen=True)
class Appearance:
    codebook: Codebook
    scenes: tuple[Linear, ...]
    classes: dict[str, ClassAppearance]

    def apply(self, scene: Scene) -> None:
        whole, boxes = self.codebook.encode(scene.image, scene.column("box"))
        scores = linear_scores(self.scenes, whole[None], np.array([UNSEEN]))
        for (label, state), vectors in zip(scene.classes.items(), scene.split(boxes), strict=True):
            model = self.classes[label]
            features = _features(model.boxes, vectors, scores.repeat(len(vectors), axis=0), state.fold)
            state.blocks.append(Block("appearance", features))
            state.start = state.score = model.logits(state.score, features, state.fold)


def _features(boxes: tuple[Linear, ...], vectors: Any, scenes: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """The box's score, then the image's score for every class."""
    return np.hstack([linear_scores(boxes, vectors, fold), scenes], dtype=np.float32)


def linear_scores(models: tuple[Linear, ...], vectors: Any, fold: np.ndarray) -> np.ndarray:
    """The out-of-fold outputs for every row of an array or dataset."""

    return np.concatenate(
        [apply_linear(models, _gather(vectors, rows), fold[rows]) for rows in slices(len(fold), 4096)]
    )


def _gather(vectors: Any, rows: np.ndarray) -> np.ndarray:
    return np.concatenate([vectors[0:0], *(values for _, values in read_rows(vectors, rows))])


def _norm(vectors: Any) -> float:
    return GAIN * float(np.sqrt(vectors.shape[1]))
