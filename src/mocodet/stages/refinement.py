"""Box refinement: a ridge regression from f_I and 0th-order context to the object's edges."""

from dataclasses import dataclass

import numpy as np

from mocodet.core.boxes import extent, mirror_shifts
from mocodet.core.rows import Candidates, Truth
from mocodet.evolve.examples import Examples, hardest
from mocodet.evolve.store import PART_MAPS, Store, slices
from mocodet.learners.folds import apply_linear, training_rows
from mocodet.learners.linear import Linear, fit_ridge
from mocodet.settings import RefinementSettings
from mocodet.stages.image import ImageState

MAX_EXAMPLES = 20_000
MAX_SHIFT = 0.4  # of the box's size; below a half, so that no box turns inside out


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
    moved = candidates.box + _as_seen(shifts, candidates.mirrored).clip(-MAX_SHIFT, MAX_SHIFT) * extent(
        candidates.box
    )
    return moved.clip(0, np.tile(sizes[candidates.image, ::-1], 2))


@dataclass(frozen=True)
class Refinement:
    classes: dict[str, tuple[Linear, ...]]

    def apply(self, scene: ImageState) -> None:
        for label, state in scene.classes.items():
            store = Store(state.blocks + state.context)
            state.box = refine(self.classes[label], store, state.candidates, state.fold, scene.sizes)


def _columns(store: Store) -> np.ndarray:
    """f_I and the class's maps' 0th-order context, which says on which side the response peaks."""
    widths = [
        block.moco.plain_width * (block.name != PART_MAPS) if block.moco else block.width
        for block in store.blocks
    ]
    return np.concatenate(
        [start + np.arange(width) for start, width in zip(store.starts, widths, strict=False)]
    )


def _as_seen(shifts: np.ndarray, mirrored: np.ndarray) -> np.ndarray:
    """A mirrored component's features come from the mirrored image."""
    return np.where(mirrored[:, None], mirror_shifts(shifts), shifts)
