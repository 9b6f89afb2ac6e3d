"""Linear classifiers on Fisher vectors and descriptors: does this box hold the class, and does this image?

The vectors have thousands of weak dimensions, which trees and feature selection cannot use from a few
hundred objects. So they enter the detector as scores, both in its starting logit and in f_I.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from mocodet.core import hdf5
from mocodet.evolve.examples import Examples, hardest
from mocodet.evolve.store import Block, gather_rows, linear_scores
from mocodet.features.fisher import GAIN, Codebook, CodebookSettings
from mocodet.jobs.job import ClassJob
from mocodet.jobs.planner import Planner
from mocodet.jobs.shards import class_rows
from mocodet.learners.folds import UNSEEN, apply_linear, fit_logistics
from mocodet.learners.linear import Linear, fit_logistic
from mocodet.settings import Settings
from mocodet.stages.draft import Draft
from mocodet.stages.evaluation import evaluated
from mocodet.stages.fisher import CodebookJob, FisherJob
from mocodet.stages.image import ImageState
from mocodet.stages.scenes import plan_scenes
from mocodet.stages.stage import Stage

SCALE = 64 * GAIN  # about the length of a box's vector
STEPS = 15  # of L-BFGS, by which the ranking has settled


class AppearanceSettings(Settings):
    enabled: bool | None = None
    codebook: CodebookSettings = CodebookSettings()
    negatives: PositiveInt = 8000
    box_l2: PositiveFloat = 0.2
    scene_l2: PositiveFloat = 6


@dataclass(frozen=True)
class ClassAppearance:
    """`sources` have a row for each candidate: Fisher vectors or learned features, then any descriptors."""

    boxes: tuple[tuple[Linear, ...], ...]  # for each source and fold
    blend: tuple[Linear, ...]  # of the previous logit, the box's scores and the image's
    scene_column: int

    @classmethod
    def fit(
        cls,
        sources: Sequence[Any],
        scenes: np.ndarray,
        scene_column: int,
        examples: Examples,
        previous: np.ndarray,
        folds: int,
        settings: AppearanceSettings,
    ) -> tuple[ClassAppearance, np.ndarray]:
        """The model and its out-of-fold features. `scenes` holds each candidate's image's scores."""
        negatives = hardest(np.flatnonzero(examples.negative), previous, settings.negatives)
        rows = np.union1d(examples.best_placed(settings.negatives), negatives)
        boxes = tuple(
            _train_boxes(gather_rows(source, rows), examples[rows], folds, settings.box_l2)
            for source in sources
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
class Appearance(Stage):
    """Without a codebook, learned features have taken the place of the Fisher vectors."""

    codebook: Codebook | None
    scenes: tuple[Linear, ...]
    classes: dict[str, ClassAppearance]

    sections = {"appearance": (AppearanceSettings, AppearanceSettings())}
    on_trial = True

    @classmethod
    def plan(cls, plan: Planner, before: Draft) -> Draft:
        run, inputs, settings = plan.run, plan.inputs, plan.run.appearance
        if not before.wants_pixel_stage(settings.enabled):
            return before
        if before.scenes:  # learned features
            settings = settings.model_copy(update={"box_l2": run.learned.box_l2})
            fisher, scenes = None, before.scenes
            fields: dict[str, Any] = {"codebook": None, "scenes": ()}
        else:
            shards, working = list(inputs.training_shards), inputs.working
            codebook = plan.add(
                CodebookJob(shards=shards, settings=settings.codebook, working=working, seed=run.seed)
            )
            fisher = plan.add(FisherJob(scan=before.scan, codebook=codebook, working=working))
            scenes = plan_scenes(plan, fisher, settings.scene_l2, SCALE)
            fields = {"codebook": codebook, "scenes": scenes}
        scores = plan.add(
            AppearanceJob(
                fisher=plan.all(fisher),
                scenes=scenes,
                calibration=before.calibration,
                previous=before.scores,
                settings=settings,
                folds=run.folds,
                **before.features,
            )
        )
        draft = replace(before, start=scores, scores=scores).with_features(appearance=scores)
        return evaluated(plan, draft, "appearance").with_stage(cls, fields | {"classes": scores})

    def apply(self, image: ImageState) -> None:
        fisher = []
        if self.codebook:
            whole, boxes = self.codebook.encode(image.picture.pixels, image.boxes)
            image.presence = linear_scores(self.scenes, whole[None], np.array([UNSEEN]))
            fisher = [image.split(boxes)]
        for k, (label, state) in enumerate(image.classes.items()):
            sources = [*(rows[k] for rows in fisher), *state.features("learned", "descriptors")]
            model, scores = self.classes[label], image.presence.repeat(len(state.candidates), axis=0)
            features = _features(model.boxes, sources, scores, state.fold)
            state.blocks.append(Block("appearance", features))
            state.start = state.score = model.logits(state.score, features, state.fold)


class AppearanceJob(ClassJob):
    name = "appearance"

    fisher: list[Path] = Field(default_factory=list)
    pooling: list[Path] = Field(default_factory=list)
    descriptors: list[Path] = Field(default_factory=list)
    scenes: Path
    candidates: Path
    calibration: Path
    previous: Path
    settings: AppearanceSettings
    folds: int

    def run(self, out: Path) -> None:
        examples, previous = (
            hdf5.load(self.calibration, "examples", Examples),
            hdf5.load(self.previous, "score"),
        )
        scenes = hdf5.load(self.scenes, "scores")[hdf5.load(self.candidates, "candidates/image")]
        column = hdf5.load(self.scenes, "labels").index(self.label)
        shards = filter(None, [self.fisher, self.pooling, self.descriptors])
        sources = [class_rows(paths, self.label) for paths in shards]
        model, features = ClassAppearance.fit(
            sources, scenes, column, examples, previous, self.folds, self.settings
        )
        hdf5.save(out, model=model, features=features, score=model.logits(previous, features, examples.fold))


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
