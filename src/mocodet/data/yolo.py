"""YOLO annotations: one text file for each image, with a box or a polygon in each row."""

import re
from collections.abc import Mapping
from pathlib import Path

from mocodet.core.errors import InputError
from mocodet.data.entries import Box, Entry, Numbering
from mocodet.data.folder import Folder, split_of
from mocodet.data.text import identifier, number, read_lines, tidy
from mocodet.data.yolo_config import class_names, declared_splits, find_config, is_class_list

MAX_FRACTION = 2  # beyond it a coordinate is no overshoot, but a count of pixels
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?|nan|inf", re.IGNORECASE)


def count_annotated(folder: Folder) -> int:
    return sum(folder.has_image(file.stem) for file in folder.with_suffix(".txt"))


def read(folder: Folder, notes: list[str]) -> list[Entry]:
    config = find_config(folder)
    declared = declared_splits(folder, config, notes)
    class_lists = [file for file in folder.files if is_class_list(file)]
    pairs = _label_files(folder, notes)
    names = {home: class_names(folder, config, home, class_lists) for home in {f.parent for f in pairs}}
    if not all(names.values()):
        notes.append("no data.yaml or classes.txt names the classes, so the labels are as the rows give them")

    has_keypoints = "kpt_shape" in config.values
    entries = []
    for file, image in pairs.items():
        known = names[file.parent]
        boxes = [_box(line, where, known, has_keypoints) for where, line in read_lines(folder.root / file)]
        splits = set(declared.get(image) or {split_of(image.parent) or split_of(file.parent)})
        entries.append(Entry(image, file, splits, boxes, normalised=True, numbering=Numbering(labels=known)))

    labelled = set(pairs.values())
    neighbours = {entry.image.parent: entry.numbering for entry in entries}
    for image in folder.images:
        if image in labelled:
            continue
        if image.parent in neighbours or image.parent.name.lower().startswith(("background", "negative")):
            notes.append(f"{image}: has no label file, so it counts as showing no object")
            splits = set(declared.get(image) or {split_of(image.parent)})
            entries.append(Entry(image, image, splits, numbering=neighbours.get(image.parent)))
        elif pairs:
            notes.append(f"{image}: skipped, as no image in its folder has a label file")
    return entries


def _label_files(folder: Folder, notes: list[str]) -> dict[Path, Path]:
    """Each label file with its image."""
    lists = set(folder.split_lists())
    found = {
        file: folder.image_beside(file) for file in folder.with_suffix(".txt") if not is_class_list(file)
    }
    pairs = {file: image for file, image in found.items() if image}
    homes = {file.parent for file in pairs}
    for file in found:
        if file not in pairs and file not in lists and (file.parent in homes or "labels" in file.parts):
            notes.append(f"{file}: skipped, as no image has its name")
    return pairs


def _box(line: str, where: str, names: Mapping[str, str], has_keypoints: bool) -> Box:
    label, values = _fields(line, where)
    if has_keypoints:
        values = values[:4]
    if len(values) != 4 and (len(values) < 6 or len(values) % 2):
        raise InputError(
            f"{where}: expected a class, then 4 numbers or a polygon's x y pairs; found {len(values)} numbers"
        )
    if (largest := max(values, key=abs)) > MAX_FRACTION:
        raise InputError(f"{where}: coordinates must be fractions of the image's size, not {largest:g}")
    if len(values) == 4:
        x, y, width, height = values
        corners = (x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    else:
        corners = (min(values[::2]), min(values[1::2]), max(values[::2]), max(values[1::2]))
    return Box(_label(label, where, names), corners)


def _fields(line: str, where: str) -> tuple[str, list[float]]:
    """A row's class and numbers. Commas separate them, unless spaces or semicolons already do."""
    fields = [field.rstrip(",") for field in line.replace(";", " ").split()]
    if len(fields) < 5:
        fields = line.replace(",", " ").replace(";", " ").split() or [line]
    start = 1  # a class name may have several words
    while len(fields) - start > 4 and not _NUMBER.fullmatch(fields[0]) and not _is_fraction(fields[start]):
        start += 1
    return " ".join(fields[:start]), [number(field.replace(",", "."), where) for field in fields[start:]]


def _is_fraction(field: str) -> bool:
    return bool(_NUMBER.fullmatch(field)) and (not field.isdigit() or field in ("0", "1"))


def _label(written: str, where: str, names: Mapping[str, str]) -> str:
    """The class that a row gives by its index or by its name."""
    key = identifier(number(written, where)) if _NUMBER.fullmatch(written) else tidy(written)
    if key in names:
        return names[key]
    if not names or (key in names.values() and not key.isdigit()):
        return key
    raise InputError(
        f"{where}: the class {written} is not among the {len(names)} named ones, which count from 0"
    )
