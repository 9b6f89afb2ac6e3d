"""The tables of images and boxes that a plan saves for its jobs."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mocodet.core.boxes import CORNERS
from mocodet.core.files import StrPath
from mocodet.core.rows import Rows, Truth
from mocodet.jobs.cache import save_table

if TYPE_CHECKING:  # most jobs start without it
    import pandas as pd


@dataclass(frozen=True)
class Images(Rows):
    name: np.ndarray
    size: np.ndarray  # height and width
    fold: np.ndarray


def read_images(path: StrPath) -> Images:
    table = read_columns(path)
    return Images(table["image"], np.column_stack([table["height"], table["width"]]), table["fold"])


def read_shapes(path: StrPath) -> np.ndarray:
    """Each image's working height and width."""
    return read_columns(path)["shape"]


def read_truths(path: StrPath, labels: Iterable[str]) -> dict[str, Truth]:
    table = read_columns(path)
    boxes = np.column_stack([table[corner] for corner in CORNERS])
    truth = Truth(
        table["image"].astype(int), boxes, table["difficult"].astype(bool), table["ignore"].astype(bool)
    )
    return {label: truth[table["label"] == label] for label in labels}


def read_columns(path: StrPath) -> dict[str, np.ndarray]:
    return {name: np.array(column) for name, column in json.loads(Path(path).read_bytes()).items()}


def save_tile_boxes(boxes: pd.DataFrame, tiles: pd.DataFrame) -> Path:
    """As `save_boxes`, where the columns `image` and `tile` together name a row of `tiles`."""

    def names(table: pd.DataFrame) -> pd.Series:
        return table["tile"].astype(str) + " of " + table["image"]

    return save_boxes(boxes.assign(image=names(boxes)).drop(columns="tile"), names(tiles).to_numpy())


def save_boxes(boxes: pd.DataFrame, names: np.ndarray) -> Path:
    """Sorted by image, and with each image's place among `names` instead of its name."""
    numbered = boxes.assign(image=boxes["image"].map({name: k for k, name in enumerate(names)}))
    numbered[CORNERS] += 0.0  # a -0.0 would give the same boxes another name
    return save_table(numbered.sort_values("image", kind="stable").to_dict("list"))
