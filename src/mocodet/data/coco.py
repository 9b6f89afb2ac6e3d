"""COCO annotations: one JSON file for each split, or one for all images."""

import re
from codecs import BOM_UTF8
from pathlib import Path
from typing import Any

from mocodet.core.errors import InputError
from mocodet.data.entries import Box, Entry, Numbering
from mocodet.data.folder import Folder, split_of
from mocodet.data.text import flag, identifier, number, read_bytes, read_json, recorded_size, tidy

Record = dict[str, Any]


def count_annotated(folder: Folder) -> int:
    paths = filter(_looks_like_coco, (folder.root / file for file in folder.with_suffix(".json")))
    return sum(max(1, read_bytes(path).count(b'"file_name"')) for path in paths)


def read(folder: Folder, notes: list[str]) -> list[Entry]:
    files = folder.with_suffix(".json")
    # COCO's own captions and keypoints describe the same images as its instances.
    has_instances = any(file.name.startswith("instances") for file in files)
    entries = []
    for file in files:
        path = folder.root / file
        other_task = has_instances and file.name.startswith(("captions", "person_keypoints"))
        content = read_json(path) if _looks_like_coco(path) and not other_task else None
        if isinstance(content, dict) and "annotations" in content:
            entries += _entries(content, file, folder)
        else:
            notes.append(f"{file}: skipped, as it holds no COCO boxes")
    used = {entry.image for entry in entries}
    if used:
        notes += [
            f"{image}: skipped, as no JSON file lists it" for image in folder.images if image not in used
        ]
    return entries


def corners_of(bbox: Any, where: str) -> tuple[float, float, float, float]:
    if not isinstance(bbox, list) or len(bbox) != 4:
        raise InputError(f"{where}: bbox must be [x, y, width, height], not {bbox!r:.60}")
    x, y, width, height = (number(value, f"{where}, bbox") for value in bbox)
    return x, y, x + width, y + height


def records(items: Any, where: str, *keys: str) -> list[tuple[str, Record]]:
    """The objects of a JSON list, each after its place for messages. All must have `keys`."""
    if not isinstance(items, list):
        raise InputError(f"{where}: expected a list, found {items!r:.60}")
    placed = [(f"{where}[{n}]", item) for n, item in enumerate(items)]
    for place, item in placed:
        for key in keys:
            if not isinstance(item, dict) or item.get(key) in (None, ""):
                raise InputError(f"{place}: has no {key}")
    return placed


def _looks_like_coco(path: Path) -> bool:
    """Judge without parsing, so that a damaged file is reported and not passed over."""
    content = read_bytes(path).strip().removeprefix(BOM_UTF8)
    if content.startswith(b"["):
        return False
    named = re.search("coco|instances|annotations", path.stem.lower()) or split_of(Path(path.stem))
    damaged = named and not (content.startswith(b"{") and content.endswith(b"}"))
    return bool(damaged or re.search(rb'"(images|annotations)"\s*:\s*\[', content))


def _entries(content: Record, file: Path, folder: Folder) -> list[Entry]:
    path = folder.root / file
    labels: dict[str, str] = {}
    for where, category in records(content.get("categories"), f"{path}, categories", "id", "name"):
        key, name = identifier(category["id"]), tidy(category["name"])
        if labels.setdefault(key, name) != name:
            raise InputError(f"{where}: the id {key} already stands for {labels[key]}")

    entries: dict[str, Entry] = {}
    for where, record in records(content.get("images"), f"{path}, images", "id", "file_name"):
        key = identifier(record["id"])
        image = folder.image_named(str(record["file_name"]), file)
        if image is None:
            raise InputError(f"{where}: the image {record['file_name']} is missing")
        if key in entries and entries[key].image != image:
            raise InputError(f"{where}: the id {key} already stands for {entries[key].image}")
        split = split_of(file.with_suffix("")) or split_of(image.parent)
        size = recorded_size(record.get("width"), record.get("height"))
        entries[key] = Entry(image, file, {split}, size=size, numbering=Numbering(key, labels))

    for where, record in records(content["annotations"], f"{path}, annotations", "image_id", "category_id"):
        key, category_id = identifier(record["image_id"]), identifier(record["category_id"])
        if key not in entries:
            raise InputError(f"{where}: no image has the id {key}")
        if category_id not in labels:
            raise InputError(f"{where}: no category has the id {category_id}")
        entries[key].boxes.append(_box(record, labels[category_id], where))
    return list(entries.values())


def _box(record: Record, label: str, where: str) -> Box:
    attributes = record.get("attributes")  # where CVAT keeps VOC's flag
    holder = attributes if isinstance(attributes, dict) and "difficult" in attributes else record
    difficult = flag(holder.get("difficult"), f"{where}, difficult")
    ignore = any(flag(record.get(key), f"{where}, {key}") for key in ("iscrowd", "ignore"))
    return Box(
        label, corners_of(record.get("bbox") or _outline_bbox(record, where), where), difficult, ignore
    )


def _outline_bbox(record: Record, where: str) -> list[float]:
    polygons = record.get("segmentation")
    if not (polygons and isinstance(polygons, list) and all(isinstance(p, list) and p[1:] for p in polygons)):
        raise InputError(f"{where}: has neither a bbox nor a polygon")
    values = [number(value, f"{where}, segmentation") for polygon in polygons for value in polygon]
    xs, ys = values[::2], values[1::2]
    return [min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)]
