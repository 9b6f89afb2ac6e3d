"""How many views and steps of training the data gets.

They follow from fixed rates for the kind of processor, never from the clock, so that a run can be repeated.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from pydantic import Field

from mocodet.settings import Settings

CORES, MINUTES = 2, 10  # the default budget, of the backbone and the heads together

BATCH = 4  # crops a step
CROP = 30  # cells along a crop's side, unless the objects need more
SHRINKING = 0.65  # a batch's crops have between this share of that side and all of it
VIEWS_SHARE, MOST_VIEWS = 0.3, 8
STORED_CELLS = 1100  # in all views, for each CPU second of the budget; each takes 1.2 kB of disk
LEAST_EPOCHS, MOST_EPOCHS = 6, 100  # without a given budget
LEAST_STEPS, ENOUGH_STEPS = 20, 600


class DenseSettings(Settings):
    minutes: float | None = Field(default=None, gt=0, le=100_000)
    views: int | None = Field(default=None, ge=1, le=100)
    steps: int | None = Field(default=None, ge=1)
    width: int = Field(default=96, ge=8, le=512, multiple_of=8)
    channels: int = Field(default=256, ge=8, le=1024)


@cache
def has_bfloat16() -> bool:
    """Whether the processor multiplies 16-bit floats. Those that do are also quick with 8-bit integers."""
    from llvmlite.binding import get_host_cpu_features

    return bool(get_host_cpu_features().get("avx512bf16"))


@dataclass(frozen=True)
class Rates:
    """CPU seconds."""

    backbone: float  # a cell, for dinov2-small
    step: float  # of a head, beside its cells
    training: float  # a cell of a batch, at the default width

    @classmethod
    def here(cls) -> Rates:
        """As measured on busy cores of Zen 5, and of Zen 3."""
        return cls(2.5e-4, 0.03, 3.3e-5) if has_bfloat16() else cls(5.6e-4, 0.04, 5.4e-5)


@dataclass(frozen=True)
class Schedule:
    views: int  # of each training image
    cells: int  # in all of them, at most
    steps: int  # of each fold's head
    crop: int
    step_seconds: float  # as expected

    @classmethod
    def of(cls, grids: np.ndarray, longest: float, folds: int, settings: DenseSettings) -> Schedule:
        """From each training image's rows and columns, and the side in cells that few objects exceed."""
        rates, cells, budget = (
            Rates.here(),
            grids.prod(axis=1).sum(),
            60 * CORES * (settings.minutes or MINUTES),
        )
        affordable = budget * min(VIEWS_SHARE / rates.backbone, STORED_CELLS) / cells
        views = settings.views or int(np.clip(affordable, 1, MOST_VIEWS))
        crop = max(CROP, int(1.5 * longest))
        step_cells = BATCH * grids.clip(max=crop).prod(axis=1).mean() * ((1 + SHRINKING) / 2) ** 2
        step_seconds = rates.step + rates.training * step_cells
        steps = (budget - views * cells * rates.backbone) / folds / step_seconds
        if settings.minutes is None:
            epoch = cells * (folds - 1) / folds / step_cells
            steps = np.clip(steps, LEAST_EPOCHS * epoch, max(MOST_EPOCHS * epoch, ENOUGH_STEPS))
        return cls(
            views, int(views * cells), settings.steps or max(int(steps), LEAST_STEPS), crop, step_seconds
        )
