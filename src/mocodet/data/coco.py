"""COCO annotations: one JSON file for each split, or one for all images."""

import re
from pathlib import Path
from typing import Any

from mocodet.core.errors import InputError
from mocodet.data.entries import Box, Corners, Entry, Numbering, note_unused, splits_by_file
from mocodet.data.folder import Folder
from mocodet.data.paths import split_of
from mocodet.data.shapes import bounds, turned
from mocodet.data.text import (
    Record,
    flag,
    identifier,
    number,
    read_json,
    read_marks,
    recorded_size,
    records,
    tidy,
)


def count_annotated(folder: Folder) -> int:
    return sum(max(1, read_marks(folder.root / file).count(b'"file_name"')) for file in _files(folder))


def read(folder: Folder, notes: list[str]) -> list[Entry]:
    files, own = folder.with_suffix(".json"), set(_files(folder))
    # COCO's own captions and keypoints describe the same images as its instances.
    has_instances = any(file.name.startswith("instances") for file in files)
    entries = []
    for file in files:
        other_task = has_instances and file.name.startswith(("captions", "person_keypoints"))
        content = read_json(folder.root / file) if file in own and not other_task else None
        if isinstance(content, dict) and "annotations" in content:
            entries += _entries(content, file, folder, notes)
        else:
            notes.append(f"{file}: skipped, as it holds no COCO boxes")
    note_unused(folder.images, entries, "no JSON file lists it", notes)
    return entries


def corners_of(bbox: Any, where: str) -> Corners:
    if not isinstance(bbox, list) or len(bbox) != 4:
        raise InputError(f"{where}: bbox must be [x, y, width, height], not {bbox!r:.60}")
    x, y, width, height = (number(value, f"{where}, bbox") for value in bbox)
    return x, y, x + width, y + height


def _files(folder: Folder) -> list[Path]:
    """With those that are named like COCO's but cut short, so that they are reported."""

    def is_damaged(file: Path) -> bool:
        if not (re.search("coco|instances|annotations", file.stem.lower()) or split_of(Path(file.stem))):
            return False
        content = read_marks(folder.root / file)
        return not (content.startswith(b"[") or (content.startswith(b"{") and content.endswith(b"}")))

    return [*folder.json_files("coco"), *filter(is_damaged, folder.json_files(None))]


def _entries(content: Record, file: Path, folder: Folder, notes: list[str]) -> list[Entry]:
    path = folder.root / file
    annotations = records(content["annotations"], f"{path}, annotations", "image_id", "category_id")
    labels, ids = _categories(content, path, {identifier(record["category_id"]) for _, record in annotations})

    entries: dict[str, Entry] = {}
    for where, record in records(content.get("images"), f"{path}, images", "id", "file_name"):
        key = identifier(record["id"])
        image = folder.listed_image(str(record["file_name"]), file, where)
        if key in entries and entries[key].image != image:
            raise InputError(f"{where}: the id {key} already stands for {entries[key].image}")
        size = recorded_size(record.get("width"), record.get("height"))
        numbering = Numbering(record["id"], labels, ids)
        entries[key] = Entry(image, file, splits_by_file(image, file), size=size, numbering=numbering)

    masks = _single_masks(annotations)
    if masks:
        notes.append(f"{file}: read {len(masks)} masks as single objects, as their iscrowd only marks a mask")
    for where, record in annotations:
        key, category_id = identifier(record["image_id"]), identifier(record["category_id"])
        if key not in entries:
            raise InputError(f"{where}: no image has the id {key}")
        if category_id not in labels:
            raise InputError(f"{where}: no category has the id {category_id}")
        entries[key].boxes.append(_box(record, labels[category_id], where, where in masks))
    return list(entries.values())


def _categories(content: Record, path: Path, used: set[str]) -> tuple[dict[str, str], dict[str, int | str]]:
    """Labels by id and ids by label, without the empty parent category that Roboflow puts first."""
    categories = records(content.get("categories"), f"{path}, categories", "id", "name")
    parents = {tidy(category.get("supercategory")) for _, category in categories}
    labels: dict[str, str] = {}
    ids: dict[str, int | str] = {}
    for where, category in categories:
        key, name = identifier(category["id"]), tidy(category["name"])
        if key not in used and name in parents and category.get("supercategory") == "none":
            continue
        if labels.setdefault(key, name) != name:
            raise InputError(f"{where}: the id {key} already stands for {labels[key]}")
        if name not in ids or identifier(ids[name]) not in used:
            ids[name] = category["id"]
    return labels, ids


def _single_masks(annotations: list[tuple[str, Record]]) -> set[str]:
    """The places of objects that have `iscrowd` only because they are stored as a mask.

    CVAT, which is known by its attribute `occluded`, writes all masks and ellipses so. And no file is
    meant to hold nothing but crowds.
    """
    masks = {
        where: _attributes(record)
        for where, record in annotations
        if isinstance(record.get("segmentation"), dict) and flag(record.get("iscrowd"), f"{where}, iscrowd")
    }
    return {
        where
        for where, attributes in masks.items()
        if ("occluded" in attributes or len(masks) == len(annotations))
        and not any(flag(attributes.get(key), f"{where}, {key}") for key in ("iscrowd", "is_crowd"))
    }


def _attributes(record: Record) -> Record:
    return record["attributes"] if isinstance(record.get("attributes"), dict) else {}


def _box(record: Record, label: str, where: str, is_single: bool) -> Box:
    attributes = _attributes(record)  # where CVAT keeps VOC's flag and a box's rotation
    difficult = flag(attributes.get("difficult", record.get("difficult")), f"{where}, difficult")
    crowd, ignore = (flag(record.get(key), f"{where}, {key}") for key in ("iscrowd", "ignore"))
    corners = corners_of(record["bbox"], where) if record.get("bbox") else _outline(record, where)
    if not record.get("segmentation"):  # the box around an outline is turned already
        corners = turned(corners, number(attributes.get("rotation") or 0, f"{where}, rotation"))
    return Box(label, corners, difficult, ignore or (crowd and not is_single))


def _outline(record: Record, where: str) -> Corners:
    polygons = record.get("segmentation")
    if not (polygons and isinstance(polygons, list) and all(isinstance(p, list) and p[1:] for p in polygons)):
        raise InputError(f"{where}: has neither a bbox nor a polygon")
    return bounds([number(value, f"{where}, segmentation") for polygon in polygons for value in polygon])
