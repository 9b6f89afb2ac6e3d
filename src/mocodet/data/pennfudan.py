"""Penn-Fudan's annotations: a text file of persons for each image, in PASCAL's format of 2005."""

import re
from pathlib import Path

from mocodet.core.errors import InputError
from mocodet.data.entries import Box, Entry
from mocodet.data.folder import Folder
from mocodet.data.paths import split_of
from mocodet.data.text import number, read_lines

_BOX = re.compile(r"Bounding box for object.*:\s*\((.*),(.*)\)\s*-\s*\((.*),(.*)\)")
_COUNT = re.compile(r"Objects with ground truth\s*:\s*(\d+)")


def count_annotated(folder: Folder) -> int:
    """YOLO's files are named alike, so the first one's content decides."""
    files = _annotation_files(folder)
    return (
        len(files) if files and b"Objects with ground truth" in (folder.root / files[0]).read_bytes() else 0
    )


def read(folder: Folder, notes: list[str]) -> list[Entry]:
    entries = [
        Entry(image, file, {split_of(image.parent)}, _boxes(folder.root / file))
        for file in _annotation_files(folder)
        if (image := folder.image_beside(file))
    ]
    bare = set(folder.images) - {entry.image for entry in entries}
    notes += [
        f"{image}: skipped, as it has no annotation" for image in sorted(bare) if "_mask" not in image.stem
    ]
    return entries


def _annotation_files(folder: Folder) -> list[Path]:
    return [file for files in folder.annotating_texts.values() for file in files]


def _boxes(path: Path) -> list[Box]:
    boxes, declared = [], None
    for where, line in read_lines(path):
        if count := _COUNT.match(line):
            declared = int(count[1])
        elif box := _BOX.match(line):
            x1, y1, x2, y2 = (number(value, where) for value in box.groups())
            boxes.append(Box("person", (x1 - 1, y1 - 1, x2, y2)))
    if declared != len(boxes):
        cause = "no count of objects" if declared is None else f"{declared} objects but {len(boxes)} boxes"
        raise InputError(f"{path}: has {cause}")
    return boxes
