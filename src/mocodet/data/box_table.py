"""Annotations as a CSV table with a box in each row: TensorFlow's, RetinaNet's, or one like mocodet's own."""

import csv
import re
from pathlib import Path

from mocodet.core.boxes import CORNERS
from mocodet.core.errors import InputError
from mocodet.data.entries import Box, Entry, note_unused, splits_by_file
from mocodet.data.folder import Folder
from mocodet.data.images import SUFFIXES
from mocodet.data.paths import SPLIT_WORDS, as_number
from mocodet.data.sheets import DELIMITERS, MAX_TITLE_LINES, Sheet
from mocodet.data.text import flag, marked_lines, read_text, recorded_size, tidy

NEEDED = ["image", "label", *CORNERS]
SURE = 0.5  # a detector's boxes may stand for labels from this score on
_OPTIONAL = ["width", "height", "split", "difficult", "ignore", "score"]
_SYNONYMS = {
    "image": ["filename", "imagepath", "imagename", "filepath", "file", "path", "imageid"],
    "label": ["classname", "class", "labelname", "category", "name"],
    "xmin": ["x1", "left"],
    "ymin": ["y1", "top"],
    "xmax": ["x2", "right"],
    "ymax": ["y2", "bottom"],
    "width": ["imagewidth"],
    "height": ["imageheight"],
    "ignore": ["iscrowd", "isgroupof"],
    "score": ["confidence", "conf"],
}


def count_annotated(folder: Folder) -> int:
    """Tables with scores do not count, as a detector's output often lies beside the labels."""
    sheets = (sheet for sheet in find_tables(folder).values() if "score" not in sheet.names)
    return sum(len({_image_cell(line, sheet) for line in sheet.lines[sheet.start :]}) for sheet in sheets)


def find_tables(folder: Folder) -> dict[Path, Sheet]:
    """The files that look like tables of boxes, whatever their encoding."""
    found = {}
    for file in folder.with_suffix(".csv", ".tsv"):
        path = folder.root / file
        # Its start shows what a file is, and a table of something else may be huge.
        if (
            path.is_file()
            and _sheet(path, marked_lines(path, 2**16))
            and (sheet := _sheet(path, marked_lines(path)))
        ):
            found[file] = sheet
    return found


def read(folder: Folder, notes: list[str]) -> list[Entry]:
    tables = find_tables(folder)
    files = [file for file, sheet in tables.items() if "score" not in sheet.names] or list(tables)
    entries = []
    for file in files:
        if sheet := _sheet(folder.root / file, read_text(folder.root / file).splitlines(keepends=True)):
            entries += _entries(sheet, file, folder)
    note_unused(folder.images, entries, "no table lists it", notes)
    return entries


def _image_cell(line: str, sheet: Sheet) -> tuple[str, ...]:
    return tuple(line.split(sheet.delimiter)[sheet.names.index("image") :][:1])


def _sheet(path: Path, lines: list[str]) -> Sheet | None:
    """With a header, or else with RetinaNet's rows: an image file, corners and a class."""
    if sheet := Sheet.with_header(path, lines, NEEDED, _SYNONYMS):
        return sheet
    for delimiter in DELIMITERS:
        rows = (next(csv.reader([line[:4096]], delimiter=delimiter), []) for line in lines[:MAX_TITLE_LINES])
        named = {
            n: row
            for n, row in enumerate(rows)
            if row[1:] and Path(row[0].strip()).suffix.lower() in SUFFIXES
        }
        if any(map(_is_retinanet_row, named.values())):
            return Sheet(path, lines, min(named), delimiter, ["image", *CORNERS, "label"])
    return None


def _is_retinanet_row(cells: list[str]) -> bool:
    has_corners = all(re.fullmatch(r"[-+\d.,eE\s]*", cell) for cell in cells[1:5])
    return len(cells) >= 6 and has_corners and not "".join(cells[6:]).strip()


def _entries(sheet: Sheet, file: Path, folder: Folder) -> list[Entry]:
    numbered = _numbered_stems(folder)
    images: dict[str, Path] = {}
    entries: dict[Path, Entry] = {}
    for where, cells in sheet.rows(NEEDED + _OPTIONAL):
        row = dict(zip(NEEDED + _OPTIONAL, cells, strict=True))
        if not (name := row["image"]):
            raise InputError(f"{where}: has no image")
        if name not in images:
            stem = name if folder.has_image(name) else numbered.get(as_number(name), name)
            images[name] = folder.listed_image(stem, file, where)
        if (image := images[name]) not in entries:
            size = recorded_size(*(row[side].replace(",", ".") for side in ("width", "height")))
            entries[image] = Entry(image, file, _splits(row, image, file, where), size=size)
        if any(row[corner] for corner in CORNERS):  # a row without corners is an image without objects
            entries[image].boxes.append(_box(row, sheet, where, entries[image]))

    largest = max((max(box.corners) for entry in entries.values() for box in entry.boxes), default=2)
    for entry in entries.values():
        entry.normalised = largest < 1.5
    return list(entries.values())


def _numbered_stems(folder: Folder) -> dict[str, str]:
    """Stems such as 000012 by the number that a spreadsheet makes of them, where only one has it."""
    stems: dict[str, set[str]] = {}
    for image in folder.images:
        stems.setdefault(as_number(image.stem), set()).add(image.stem)
    return {key: own.pop() for key, own in stems.items() if len(own) == 1}


def _splits(row: dict[str, str], image: Path, file: Path, where: str) -> set[str | None]:
    if not (word := row["split"].lower()):
        return splits_by_file(image, file)
    if word not in SPLIT_WORDS:
        raise InputError(f"{where}: the split {row['split']!r} is none of train, val and test")
    return {SPLIT_WORDS[word]}


def _box(row: dict[str, str], sheet: Sheet, where: str, entry: Entry) -> Box:
    if not row["label"]:
        raise InputError(f"{where}: has no label")
    if row["score"] and sheet.numbers([row["score"]], where)[0] < SURE:
        raise InputError(
            f"{where}: a score of {row['score']} is a detector's guess and no label; "
            "remove such rows, or the column of scores"
        )
    x1, y1, x2, y2 = sheet.numbers([row[corner] for corner in CORNERS], where)
    if entry.size and abs(entry.size[0] - (x2 - x1)) <= 1 and abs(entry.size[1] - (y2 - y1)) <= 1:
        entry.size = None  # width and height are the box's
    difficult, ignore = (flag(row[key], f"{where}, {key}") for key in ("difficult", "ignore"))
    return Box(tidy(row["label"]), (x1, y1, x2, y2), difficult, ignore)
