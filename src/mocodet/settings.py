"""The settings that several stages share. `config.yaml` explains them; each stage's own are in its module."""

from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PositiveInt,
)


def _odd(value: int) -> int:
    if value % 2 == 0:
        raise ValueError("must be odd")
    return value


Odd = Annotated[int, Field(ge=1, le=63), AfterValidator(_odd)]
Fraction = Annotated[float, Field(gt=0, le=1)]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


class Lattice(Settings):
    """The context structure: points around a window in x, y and scale, at which the smoothed map is read."""

    width: Odd = 11
    height: Odd = 11
    levels: Odd = 9
    stride: int = Field(default=1, ge=1, le=8)
    kernel: Odd = 7
    sigma: float = Field(default=1.5, gt=0)

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.levels, self.height, self.width

    @property
    def level_offsets(self) -> np.ndarray:
        return self.stride * (np.arange(self.levels) - self.levels // 2)

    @property
    def reach(self) -> tuple[int, int]:
        """How many rows and columns from its centre the lattice reads."""
        return (
            self.height // 2 * self.stride + self.kernel // 2,
            self.width // 2 * self.stride + self.kernel // 2,
        )

    @cached_property
    def smoothers(self) -> tuple[np.ndarray, ...]:
        """For y and x, the matrix that smooths a patch and samples it at the lattice's points."""
        taps = np.exp(-0.5 * ((np.arange(self.kernel) - self.kernel // 2) / self.sigma) ** 2)
        taps = (taps / taps.sum()).astype(np.float32)
        return tuple(
            np.array([np.pad(taps, (k * self.stride, (n - 1 - k) * self.stride)) for k in range(n)])
            for n in (self.height, self.width)
        )


class WorkingSizeSettings(Settings):
    zoom: float | None = Field(default=None, ge=0.01, le=8)
    megapixels: float | None = Field(default=None, ge=0.01, le=150)


class ScanSettings(Settings):
    fast: bool = False
    floor: float | None = None
    at_least: PositiveInt = 4
    at_most: PositiveInt | None = None
    likely: float | None = None
    overlap: Fraction = 0.7
    part_lattice: Lattice = Lattice()


Order = Literal["zeroth", "first", "high", "lbp", "surf"]


class MocoSettings(Settings):
    orders: tuple[Order, ...] = Field(default=("zeroth", "first", "high"), min_length=1)
    grid: int = Field(default=5, ge=1, le=63)
    pairs: int = Field(default=512, ge=1, le=8192)
    arrangement: Literal["gaussian", "uniform", "polar"] = "gaussian"
    variance: float = Field(default=0.15, ge=0.01, le=10)
    bins: Literal[8, 27, 64, 125] = 27
