"""Detection files: our CSV, COCO results JSON, and the VOC devkit's text files."""

import csv
import re
import sys
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd

from mocodet.core.boxes import CORNERS
from mocodet.core.errors import InputError
from mocodet.core.files import StrPath, write_text
from mocodet.data.coco import corners_of, records
from mocodet.data.text import identifier, number, read_json, read_lines, read_text

COLUMNS = ["image", "label", "score", *CORNERS]
MAX_TITLE_LINES = 50
_FORMULA = r"'*[=+\-@\t\r]"  # how text starts that a spreadsheet would compute
_DEVKIT_STEM = re.compile(r"(?:.*?_)?det_[^_]+_(.+)")  # comp3_det_test_car

Row = tuple[str, str, str, Sequence[float]]  # place for messages, image, label, score and corners


def write_detections(frame: pd.DataFrame, path: StrPath) -> None:
    write_table(frame[COLUMNS].astype({"image": str, "label": str} | dict.fromkeys(CORNERS, float)), path)


def write_table(frame: pd.DataFrame, path: StrPath) -> None:
    write_text(path, csv_text(frame))


def csv_text(frame: pd.DataFrame) -> str:
    """With every number exact, and an apostrophe before text that looks like a formula."""
    text = frame.select_dtypes(exclude=["number", "bool"])
    table = frame.assign(
        **{name: text[name].str.replace(f"^({_FORMULA})", r"'\1", regex=True) for name in text}
    )
    return table.to_csv(index=False, lineterminator="\n")


def read_detections(path: StrPath) -> pd.DataFrame:
    """Read a file in any of the three formats, or a folder of devkit files, into COLUMNS.

    Images and labels are text, as the file gives them; in COCO results they are ids.
    """
    path = Path(path)
    if path.is_dir():
        return as_table(_devkit_folder_rows(path))
    if is_coco_results(path):
        return as_table(_coco_rows(path))
    lines = read_text(path).splitlines(keepends=True)
    if header := _find_header(lines):
        return as_table(_csv_rows(path, lines, *header))
    if path.suffix.lower() == ".txt":
        return as_table(_devkit_rows(path))
    start = f"starts with {lines[0].strip()!r:.80}" if lines else "is empty"
    raise InputError(f"{path}: has no header with all of {','.join(COLUMNS)}; the file {start}")


def is_coco_results(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def as_table(rows: Iterable[Row]) -> pd.DataFrame:
    images, labels, numbers = [], [], array("d")
    for where, image, label, values in rows:
        if not (image and label):
            raise InputError(f"{where}: has no {'label' if image else 'image'}")
        if values[3] < values[1] or values[4] < values[2]:
            raise InputError(f"{where}: the box has a negative width or height")
        images.append(sys.intern(image))
        labels.append(sys.intern(label))
        numbers.extend(values)
    table = pd.DataFrame(np.array(numbers).reshape(-1, 5), columns=COLUMNS[2:])
    return table.assign(image=pd.Series(images, dtype=str), label=pd.Series(labels, dtype=str))[COLUMNS]


def _find_header(lines: list[str]) -> tuple[int, str, list[str]] | None:
    """The header's position, its delimiter and its names."""
    for position, line in enumerate(lines[:MAX_TITLE_LINES]):
        for delimiter in ",;\t|":
            names = [re.sub(r"[\W_]", "", cell).lower() for cell in line.split(delimiter)]
            if set(COLUMNS) <= set(names):
                return position, delimiter, names
    return None


def _csv_rows(path: Path, lines: list[str], start: int, delimiter: str, names: list[str]) -> Iterator[Row]:
    if repeated := [name for name in COLUMNS if names.count(name) > 1]:
        raise InputError(f"{path}, line {start + 1}: has the column {repeated[0]} twice")
    columns = [names.index(name) for name in COLUMNS]
    width = max(n for n, name in enumerate(names) if name) + 1
    marks: set[str] = set()
    for where, cells in _csv_cells(path, lines, start, delimiter):
        if len(cells) <= max(columns) or (len(cells) > len(names) and any(cells[width:])):
            raise InputError(f"{where}: has {len(cells)} cells where the header has {width}")
        image, label, *numbers = (cells[column] for column in columns)
        if image.lower() == "image" and numbers[0].lower() == "score":  # files were joined
            continue
        marks.update(mark for mark in ".," if mark in "".join(numbers))
        if len(marks) > 1:
            raise InputError(
                f"{where}: the numbers hold both points and commas; use one, as the decimal mark"
            )
        yield where, _unquoted(image), _unquoted(label), [_local_number(n, where) for n in numbers]


def _csv_cells(path: Path, lines: list[str], start: int, delimiter: str) -> Iterator[tuple[str, list[str]]]:
    """The rows below the header that hold anything, each after its place for messages."""
    reader = csv.reader(islice(lines, start + 1, None), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield f"{path}, line {start + 1 + reader.line_num}", cells
    except csv.Error as error:
        raise InputError(f"{path}, line {start + 1 + reader.line_num}: {error}") from None


def _local_number(cell: str, where: str) -> float:
    return number(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"), where)


def _unquoted(text: str) -> str:
    return text[1:] if text.startswith("'") and re.match(_FORMULA, text[1:]) else text


def _coco_rows(path: Path) -> Iterator[Row]:
    content = read_json(path)
    items = content.get("annotations", content) if isinstance(content, dict) else content
    for where, item in records(items, str(path), "image_id", "category_id", "score", "bbox"):
        values = number(item["score"], f"{where}, score"), *corners_of(item["bbox"], where)
        yield where, identifier(item["image_id"]), identifier(item["category_id"]), values


def _devkit_folder_rows(folder: Path) -> Iterator[Row]:
    by_label: dict[str, Path] = {}
    for path in sorted(folder.glob("[!.]*.[tT][xX][tT]")):
        first = by_label.setdefault(_devkit_label(path), path)
        if first != path:
            raise InputError(
                f"{folder}: {first.name} and {path.name} hold the same class; name the files to score"
            )
        yield from _devkit_rows(path)
    if not by_label:
        raise InputError(f"{folder}: holds no devkit files, such as comp3_det_test_car.txt")


def _devkit_label(path: Path) -> str:
    named = _DEVKIT_STEM.fullmatch(path.stem)
    return unquote(named[1] if named else path.stem)


def _devkit_rows(path: Path) -> Iterator[Row]:
    label = _devkit_label(path)
    for where, line in read_lines(path):
        image, *fields = line.rsplit(maxsplit=5)
        if len(fields) != 5:
            raise InputError(f"{where}: expected the devkit's image, score, xmin, ymin, xmax and ymax")
        score, x1, y1, x2, y2 = (number(field, where) for field in fields)
        yield where, image, label, (score, x1 - 1, y1 - 1, x2, y2)
