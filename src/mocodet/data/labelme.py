"""LabelMe's annotations: one JSON file of shapes for each image."""

import math
from collections.abc import Hashable
from pathlib import Path

from mocodet.data.entries import EVERY_LABEL, Box, Corners, Entry, note_unused, splits_by_folder
from mocodet.data.folder import Folder
from mocodet.data.paths import image_stem, written_path
from mocodet.data.shapes import bounds, coordinates, ellipse, joined
from mocodet.data.text import Record, flag, identifier, read_json, recorded_size, records, tidy

_WITHOUT_AREA = {"point", "points", "line", "linestrip"}


def count_annotated(folder: Folder) -> int:
    return len(folder.json_files("labelme"))


def read(folder: Folder, notes: list[str]) -> list[Entry]:
    files = folder.json_files("labelme")
    stems, entries = {tidy(file.stem) for file in files}, []
    for file in folder.json_files(None):
        if folder.has_image(file.stem):
            read_json(folder.root / file)  # reports a file that is cut short before its shapes
    for file in files:
        content = read_json(folder.root / file)
        name = str(content.get("imagePath") or "")
        image = folder.image_beside(file, name)
        # imagePath is stale after renaming, so it is a last resort, and never takes another file's image.
        if not image and image_stem(written_path(name)) not in stems:
            image = folder.image_named(name, file)
        if image:
            size = recorded_size(content.get("imageWidth"), content.get("imageHeight"))
            boxes = _boxes(content, folder.root / file, notes)
            entries.append(Entry(image, file, splits_by_folder(image, file), boxes, size))
        else:
            notes.append(f"{file}: skipped, as no image has its name")
    note_unused(folder.images, entries, "it has no JSON file", notes)
    return entries


def _boxes(content: Record, path: Path, notes: list[str]) -> list[Box]:
    pieces: list[tuple[Box, Hashable]] = []
    for where, shape in records(content.get("shapes"), f"{path}, shapes", "label", "points"):
        label, kind = tidy(shape["label"]), str(shape.get("shape_type") or "polygon").lower()
        if kind in _WITHOUT_AREA or label == "_background_":
            notes.append(f"{where}: skipped the {kind} {label}, which outlines no object")
            continue
        corners = _corners(kind, coordinates(shape["points"], where))
        flags = shape["flags"] if isinstance(shape.get("flags"), dict) else {}
        difficult = flag(shape.get("difficult") or flags.get("difficult"), f"{where}, difficult")
        box = (
            Box(EVERY_LABEL, corners, ignore=True)
            if label == "__ignore__"
            else Box(label, corners, difficult)
        )
        is_piece = kind != "rectangle" and shape.get("group_id") is not None
        pieces.append((box, identifier(shape["group_id"]) if is_piece else None))
    return joined(pieces)


def _corners(kind: str, values: list[float]) -> Corners:
    if kind == "circle":  # its centre and a point on it
        radius = math.dist(values[:2], values[2:4])
        return ellipse(values[0], values[1], radius, radius)
    x1, y1, x2, y2 = bounds(values)  # a rectangle may be drawn from any corner
    return (x1, y1, x2 + 1, y2 + 1) if kind == "mask" else (x1, y1, x2, y2)  # a mask gives its last pixel
