"""Linear classifiers on Fisher vectors and descriptors: does this box hold the class, and does this image?

The vectors have thousands of weak dimensions, which trees and feature selection cannot use from a few
hundred objects. So they enter the detector as scores, both in its starting logit and in f_I.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mocodet.evolve.examples import Examples, hardest
from mocodet.evolve.store import SLICE, Block, read_rows, slices
from mocodet.features.fisher import GAIN, Codebook
from mocodet.learners.folds import UNSEEN, apply_linear, fit_logistics, training_rows
from mocodet.learners.linear import Linear, fit_logistic, fit_ridge
from mocodet.settings import AppearanceSettings
from mocodet.stages.image import ImageState

MAX_SCENES = 12_000  # more training images than this are thinned, to bound the kernel matrix
SCALE = 64 * GAIN  # about the length of a box's vector
STEPS = 15  # of L-BFGS, by which the ranking has settled


def train_scenes(
    vectors: Any, present: np.ndarray, fold: np.ndarray, folds: int, l2: float, scale: float
) -> tuple[Linear, ...]:
    """Least-squares classifiers of whole images, from `present`, an (image, class) table."""
    models = []
    for held_out in range(folds):
        rows = np.flatnonzero(training_rows(fold, held_out))
        rows = rows[:: -(-len(rows) // MAX_SCENES) or 1]
        models.append(fit_ridge(_gather(vectors, rows), present[rows], l2, scale))
    return tuple(models)


@dataclass(frozen=True)
class ClassAppearance:
    """`sources` have a row for each candidate: Fisher vectors or learned features, then any descriptors."""

    boxes: tuple[tuple[Linear, ...], ...]  # for each source and fold
    blend: tuple[Linear, ...]  # of the previous logit, the box's scores and the image's
    scene_column: int

    @classmethod
    def train(
        cls,
        sources: Sequence[Any],
        scenes: np.ndarray,
        scene_column: int,
        examples: Examples,
        previous: np.ndarray,
        folds: int,
        settings: AppearanceSettings,
    ) -> tuple["ClassAppearance", np.ndarray]:
        """The model and its out-of-fold features. `scenes` holds each candidate's image's scores."""
        negatives = hardest(np.flatnonzero(examples.negative), previous, settings.negatives)
        rows = np.union1d(examples.best_placed(settings.negatives), negatives)
        boxes = tuple(
            _train_boxes(_gather(source, rows), examples[rows], folds, settings.box_l2) for source in sources
        )
        features = _features(boxes, sources, scenes, examples.fold)
        evidence = _evidence(previous, features, len(boxes), scene_column)
        blend = fit_logistics(evidence, examples.positive, examples.training_fold, folds, l2=1)
        return cls(boxes, examples.recentred(blend, evidence), scene_column), features

    def logits(self, previous: np.ndarray, features: np.ndarray, fold: np.ndarray) -> np.ndarray:
        return apply_linear(
            self.blend, _evidence(previous, features, len(self.boxes), self.scene_column), fold
        )[:, 0]


@dataclass(frozen=True)
class Appearance:
    """Without a codebook, learned features have taken the place of the Fisher vectors."""

    codebook: Codebook | None
    scenes: tuple[Linear, ...]
    classes: dict[str, ClassAppearance]

    def apply(self, scene: ImageState) -> None:
        fisher = []
        if self.codebook:
            whole, boxes = self.codebook.encode(scene.picture.pixels, scene.boxes)
            scene.presence = linear_scores(self.scenes, whole[None], np.array([UNSEEN]))
            fisher = [scene.split(boxes)]
        for k, (label, state) in enumerate(scene.classes.items()):
            sources = [*(rows[k] for rows in fisher), *(block.stored for block in state.blocks[1:])]
            model, scores = self.classes[label], scene.presence.repeat(len(state.candidates), axis=0)
            features = _features(model.boxes, sources, scores, state.fold)
            state.blocks.append(Block("appearance", features))
            state.start = state.score = model.logits(state.score, features, state.fold)


def linear_scores(models: tuple[Linear, ...], vectors: Any, fold: np.ndarray) -> np.ndarray:
    """The out-of-fold outputs for every row of an array or dataset."""
    return np.concatenate(
        [apply_linear(models, _gather(vectors, rows), fold[rows]) for rows in slices(len(fold), SLICE)]
    )


def _train_boxes(x: np.ndarray, examples: Examples, folds: int, l2: float) -> tuple[Linear, ...]:
    trainings = map(examples.training, range(folds))
    return tuple(
        fit_logistic(x[rows], examples.positive[rows], l2, scale=SCALE, steps=STEPS) for rows in trainings
    )


def _features(
    boxes: Sequence[tuple[Linear, ...]], sources: Sequence[Any], scenes: np.ndarray, fold: np.ndarray
) -> np.ndarray:
    """The box's score from each source, then the image's score for every class."""
    scores = [linear_scores(models, source, fold) for models, source in zip(boxes, sources, strict=True)]
    return np.hstack([*scores, scenes], dtype=np.float32)


def _evidence(previous: np.ndarray, features: np.ndarray, sources: int, scene_column: int) -> np.ndarray:
    return np.column_stack([previous, features[:, :sources], features[:, sources + scene_column]])


def _gather(vectors: Any, rows: np.ndarray) -> np.ndarray:
    return np.concatenate([vectors[0:0], *(values for _, values in read_rows(vectors, rows))])
