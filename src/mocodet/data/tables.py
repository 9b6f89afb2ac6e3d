"""The CSV tables that grow with a video, its detections and its counts. None is ever whole in memory."""

import csv
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from mocodet.core.files import atomic
from mocodet.data.detections import COLUMNS, csv_text

FRAME_TYPES: dict[str, Any] = {"frame": "Int64", "time": float}  # both are empty for an image
COUNT_PREFIX = "detected_"  # so a class may be called `frame`, and no heading starts like a formula
ROWS_AT_ONCE = 5_000


def with_frame(table: pd.DataFrame, frame: int | None, time: float | None) -> pd.DataFrame:
    return table.assign(frame=frame, time=time).astype(FRAME_TYPES)


def detection_columns(has_videos: bool) -> dict[str, Any]:
    """With their types."""
    return dict.fromkeys(COLUMNS, float) | {"image": str, "label": str} | (FRAME_TYPES if has_videos else {})


def count_columns(labels: Sequence[str], has_videos: bool) -> list[str]:
    return ["image", *(FRAME_TYPES if has_videos else ()), *(COUNT_PREFIX + label for label in labels)]


def count_row(image: str, frame: int | None, time: float | None, counts: Mapping[str, int]) -> pd.DataFrame:
    row = {"image": image} | {COUNT_PREFIX + label: count for label, count in counts.items()}
    return with_frame(pd.DataFrame([row]), frame, time)


@contextmanager
def table_writer(path: Path | None, columns: Collection[str]) -> Iterator[Callable[[pd.DataFrame], None]]:
    """Yield a function that adds rows to a CSV file, which appears when the block succeeds.

    Args:
        path: The file, or None to print the rows as they come.
        columns: The header. Those that some rows lack are left empty.

    Example:
        with table_writer(Path("found.csv"), detection_columns(has_videos=True)) as add:
            for result in detector.stream("street.mp4"):
                add(result.found)
    """
    header = csv_text(pd.DataFrame(columns=list(columns)))
    with _written(path) if path else nullcontext(sys.stdout) as file:

        def add(rows: pd.DataFrame) -> None:
            file.write(csv_text(rows.reindex(columns=list(columns))).removeprefix(header))
            file.flush()

        file.write(header)
        yield add


def is_our_video_table(path: Path) -> bool:
    types = detection_columns(has_videos=True)
    return _header(path) == list(types) and _is_as_written(path, types)


def is_our_counts(path: Path) -> bool:
    header = _header(path)
    labels = [name.removeprefix(COUNT_PREFIX) for name in header if name.startswith(COUNT_PREFIX)]
    if not labels or header != count_columns(labels, has_videos="frame" in header):
        return False
    return _is_as_written(path, {name: (FRAME_TYPES | {"image": str}).get(name, int) for name in header})


@contextmanager
def _written(path: Path) -> Iterator[TextIO]:
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        yield file


def _header(path: Path) -> list[str]:
    with path.open(encoding="utf-8", errors="replace") as file:
        return next(csv.reader([file.readline(csv.field_size_limit())]))


def _is_as_written(path: Path, types: Mapping[str, Any]) -> bool:
    """Whether a file is, to the byte, what would be written for its rows."""
    numbers = {name: float for name, kind in types.items() if kind is not str}
    try:
        parts = pd.read_csv(path, dtype=str, keep_default_na=False, na_values=[""], chunksize=ROWS_AT_ONCE)
        with parts, path.open("rb") as file:
            for position, cells in enumerate(parts):
                rows = cells.astype(numbers).astype(types)  # pandas 2's own parser rounds numbers
                expected = rows.to_csv(index=False, header=position == 0, lineterminator="\n").encode()
                if file.read(len(expected)) != expected:
                    return False
            return not file.read(1)
    except ValueError, TypeError:  # a cell is not of its column's type
        return False
