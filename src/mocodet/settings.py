"""Each stage's settings. `config.yaml` explains them."""

from functools import cached_property
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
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
    megapixels: float | None = Field(default=None, ge=0.01, le=16)


class Architecture(Settings):
    """The most that a trained model has; with few or small objects it gets less."""

    cell: Literal[4, 6, 8] = 8
    lbp: bool = False
    views: int = Field(default=3, ge=1, le=12)
    parts: int = Field(default=8, ge=0, le=16)
    cells: int = Field(default=78, ge=9, le=400)
    margin: int = Field(default=0, ge=0, le=4)


class TrainingSettings(Settings):
    mirror: bool = True
    c: PositiveFloat = 0.003
    root_rounds: PositiveInt = 3
    part_rounds: PositiveInt = 6
    round_megapixels: PositiveFloat = 25
    final_megapixels: PositiveFloat = 1000
    positives: PositiveInt = 2000
    negatives: int = Field(default=24_000, ge=100, le=200_000)


class ScanSettings(Settings):
    fast: bool = False
    floor: float = -1.0
    at_least: PositiveInt = 4
    at_most: PositiveInt | None = None
    overlap: Fraction = 0.7
    part_lattice: Lattice = Lattice()


class ExampleSettings(Settings):
    positive: Fraction = 0.5
    negative: Fraction = 0.4
    hide_memorised: bool = True

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.negative > self.positive:
            raise ValueError("negative must not exceed positive")
        return self


class CodebookSettings(Settings):
    gradient_words: int = Field(default=64, ge=1, le=1024)
    colour_words: int = Field(default=32, ge=1, le=1024)
    images: PositiveInt = 200


class AppearanceSettings(Settings):
    enabled: bool = True
    codebook: CodebookSettings = CodebookSettings()
    negatives: PositiveInt = 8000
    box_l2: PositiveFloat = 0.2
    scene_l2: PositiveFloat = 6


class BorrowingSettings(Settings):
    boxes: int = Field(default=40, ge=0, le=1000)
    above: float = 0.2


class LearnedSettings(Settings):
    enabled: bool = False
    backbone: str = Field(default="facebook/dinov2-small", min_length=1)
    megapixels: float = Field(default=0.125, ge=0.01, le=1)
    channels: int = Field(default=256, ge=8, le=512)
    scene_l2: PositiveFloat = 1
    box_l2: PositiveFloat = 0.02
    refinement_l2: PositiveFloat = 3000
    borrowing: BorrowingSettings = BorrowingSettings()


Order = Literal["zeroth", "first", "high", "lbp", "surf"]


class MocoSettings(Settings):
    orders: tuple[Order, ...] = Field(default=("zeroth", "first", "high"), min_length=1)
    grid: int = Field(default=5, ge=1, le=63)
    pairs: int = Field(default=512, ge=1, le=8192)
    arrangement: Literal["gaussian", "uniform", "polar"] = "gaussian"
    variance: float = Field(default=0.15, ge=0.01, le=10)
    bins: Literal[8, 27, 64, 125] = 27


class MapSettings(Settings):
    use: tuple[Literal["final", "drawn", "parts"], ...] | None = None
    lattice: Lattice = Lattice()
    evolve_parts: bool = False


class TreeSettings(Settings):
    rounds: NonNegativeInt = 150
    depth: int = Field(default=3, ge=1, le=8)
    rate: Fraction = 0.05
    feature_fraction: Fraction = 0.15
    l2: PositiveFloat = 50


class SelectionSettings(Settings):
    screened: PositiveInt = 500
    features: PositiveInt = 192
    positives: PositiveInt = 3000
    negatives: PositiveInt = 3000
    trees: TreeSettings = TreeSettings(rounds=40, rate=0.1, feature_fraction=0.15)


class BootstrapSettings(Settings):
    rounds: NonNegativeInt = 1
    negatives: PositiveInt = 4000


class ComponentSettings(Settings):
    learner: Literal["trees", "linear"] = "trees"
    trees: TreeSettings = TreeSettings()
    linear_l2: PositiveFloat = 1000
    own_share: float = Field(default=0.2, ge=0, le=1)
    bootstrap: BootstrapSettings = BootstrapSettings()


class FusionSettings(Settings):
    c: PositiveFloat = 0.01
    relabel_rounds: PositiveInt = 3
    bootstrap: BootstrapSettings = BootstrapSettings(rounds=2, negatives=1000)


class EvolutionSettings(Settings):
    xi: float = 0.2
    min_iterations: NonNegativeInt = 0
    max_iterations: int = Field(default=6, ge=0, le=50)

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min_iterations > self.max_iterations:
            raise ValueError("min_iterations must not exceed max_iterations")
        return self


class RefinementSettings(Settings):
    enabled: bool = True
    min_overlap: Fraction = 0.4
    l2: PositiveFloat = 10_000


class SuppressionSettings(Settings):
    measure: Literal["iou", "own_area"] = "iou"
    overlap: Fraction = 0.3
    voting: Fraction | None = 0.4


class ClassContextSettings(Settings):
    enabled: bool = True
    l2: PositiveFloat = 10


class TopicContextSettings(Settings):
    enabled: bool = True
    topics: int = Field(default=40, ge=1, le=1000)
    l2: PositiveFloat = 30
