"""The settings of a DPM's training. `config.yaml` explains them."""

from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt

from mocodet.settings import Settings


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


HOG_LBP = Architecture(cell=4, lbp=True, views=1, parts=0, cells=60, margin=2)
