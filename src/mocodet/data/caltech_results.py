"""The Caltech benchmark's result files: `setSS/VNNN.txt`.

A row is frame, left, top, width, height and score. Frames and pixels count from 1.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from mocodet.core.boxes import CORNERS
from mocodet.core.errors import InputError
from mocodet.core.files import write_text
from mocodet.data.caltech import LABEL
from mocodet.data.detections import Row, as_table
from mocodet.data.text import number, read_lines


def read_results(folder: Path, images: Iterable[str]) -> pd.DataFrame:
    """The rows of the videos that `images` come from, each of which must have its file."""
    return as_table(row for video in sorted(set(map(video_of, images))) for row in _rows(folder, video))


def write_results(found: pd.DataFrame, images: Iterable[str], folder: Path) -> None:
    """A file for each video of `images`, also if nothing was found in it."""
    rows = found.groupby(found["image"].map(video_of)).indices
    for video in set(map(video_of, images)):
        own = found.iloc[rows.get(video, [])]
        frames = [int(image.rpartition("_I")[2]) + 1 for image in own["image"]]
        corner, far = np.split(own[CORNERS].to_numpy(), 2, axis=1)
        table = pd.DataFrame(np.column_stack([corner + 1, far - corner, own["score"]]), frames)
        write_text(_file(folder, video), table.to_csv(header=False, lineterminator="\n"))


def video_of(image: str) -> str:
    return image.rpartition("_I")[0]


def _file(folder: Path, video: str) -> Path:
    return folder.joinpath(*f"{video}.txt".split("_", 1))


def _rows(folder: Path, video: str) -> Iterator[Row]:
    for where, line in read_lines(_file(folder, video)):
        if len(fields := re.split(r"[\s,]+", line.strip(","))) != 6:
            raise InputError(f"{where}: expected frame, left, top, width, height and score")
        frame, x, y, width, height, score = (number(field, where) for field in fields)
        if frame < 1 or not frame.is_integer():
            raise InputError(f"{where}: frames count from 1, so {fields[0]} is none")
        corners = x - 1, y - 1, x - 1 + width, y - 1 + height
        yield where, f"{video}_I{int(frame) - 1:05}", LABEL, (score, *corners)
