"""Box refinement: a ridge regression from f_I and 0th-order context to the object's edges."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pydantic import PositiveFloat

from mocodet.baselines.protocol import PART_MAPS
from mocodet.core import hdf5
from mocodet.core.boxes import extent, mirror_shifts
from mocodet.core.rows import Candidates, Truth
from mocodet.evolve.examples import Examples, hardest
from mocodet.evolve.store import FeatureJob, Store, slices
from mocodet.jobs.annotations import read_images, read_truths
from mocodet.jobs.planner import Planner
from mocodet.learners.folds import apply_linear, training_rows
from mocodet.learners.linear import Linear, fit_ridge
from mocodet.settings import Fraction, Settings
from mocodet.stages.draft import Draft
from mocodet.stages.evaluation import evaluated
from mocodet.stages.image import ImageState
from mocodet.stages.stage import Stage

MAX_EXAMPLES = 20_000
MAX_SHIFT = 0.4  # of the box's size; below a half, so that no box turns inside out


class RefinementSettings(Settings):
    enabled: bool | None = None
    min_overlap: Fraction = 0.4
    l2: PositiveFloat = 10_000


@dataclass(frozen=True)
class Refinement(Stage):
    classes: dict[str, tuple[Linear, ...]]

    sections = {"refinement": (RefinementSettings, RefinementSettings())}

    @classmethod
    def plan(cls, plan: Planner, before: Draft) -> Draft:
        run, settings = plan.run, plan.run.refinement
        if not before.wants_pixel_stage(settings.enabled):
            return before
        if run.learned.enabled:
            settings = settings.model_copy(update={"l2": run.learned.refinement_l2})
        refinement = plan.add(
            RefinementJob(
                calibration=before.calibration,
                previous=before.scores,
                images=plan.inputs.images,
                boxes=plan.inputs.training_boxes,
                settings=settings,
                folds=run.folds,
                **before.features,
            )
        )
        draft = evaluated(plan, replace(before, scores=refinement), "refinement", on_trial=run.drop_unhelpful)
        return draft.with_stage(cls, {"classes": refinement}, trial=draft.steps[-1])

    def apply(self, image: ImageState) -> None:
        for label, state in image.classes.items():
            store = Store(state.blocks + state.context)
            state.box = refine(self.classes[label], store, state.candidates, state.fold, image.sizes)


class RefinementJob(FeatureJob):
    name = "refinement"

    calibration: Path
    previous: Path
    images: Path
    boxes: Path
    settings: RefinementSettings
    folds: int

    def run(self, out: Path) -> None:
        candidates, store = self.open_store()
        examples, score = hdf5.load(self.calibration, "examples", Examples), hdf5.load(self.previous, "score")
        truth = read_truths(self.boxes, [self.label])[self.label]
        models = train_refinement(store, candidates, score, examples, truth, self.folds, self.settings)
        box = refine(models, store, candidates, examples.fold, read_images(self.images).size)
        hdf5.save(out, model=models, score=score, box=box)


def train_refinement(
    store: Store,
    candidates: Candidates,
    scores: np.ndarray,
    examples: Examples,
    truth: Truth,
    folds: int,
    settings: RefinementSettings,
) -> tuple[Linear, ...]:
    rows = hardest(np.flatnonzero(examples.overlap >= settings.min_overlap), scores, MAX_EXAMPLES)
    box, x = candidates.box[rows], store.read(rows, _columns(store))
    shifts = _as_seen((truth.box[examples.nearest[rows]] - box) / extent(box), candidates.mirrored[rows])
    trainings = [training_rows(examples.fold[rows], held_out) for held_out in range(folds)]
    return tuple(fit_ridge(x[own], shifts[own], settings.l2) for own in trainings)


def refine(
    models: tuple[Linear, ...], store: Store, candidates: Candidates, fold: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """The candidates' boxes, moved. `sizes` holds each image's height and width."""
    columns = _columns(store)
    shifts = np.concatenate(
        [apply_linear(models, store.read(rows, columns), fold[rows]) for rows in slices(store.length)]
    )
    shifts = _as_seen(shifts, candidates.mirrored).clip(-MAX_SHIFT, MAX_SHIFT)
    moved = candidates.box + shifts * extent(candidates.box)
    return moved.clip(0, np.tile(sizes[candidates.image, ::-1], 2))


def _columns(store: Store) -> np.ndarray:
    """f_I and the class's maps' 0th-order context, which says on which side the response peaks."""
    columns = []
    for start, block in zip(store.starts, store.blocks, strict=False):
        if block.name != PART_MAPS:
            columns.append(start + np.arange(block.moco.plain_width if block.moco else block.width))
    return np.concatenate(columns)


def _as_seen(shifts: np.ndarray, mirrored: np.ndarray) -> np.ndarray:
    """A mirrored component's features come from the mirrored image."""
    return np.where(mirrored[:, None], mirror_shifts(shifts), shifts)
