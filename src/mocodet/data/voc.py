"""PASCAL VOC annotations: one XML file for each image, and optional split lists in ImageSets/Main."""

import re
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from mocodet.data.entries import Box, Entry
from mocodet.data.folder import Folder, split_of, written_path
from mocodet.data.images import SUFFIXES
from mocodet.data.text import number, read_bytes, read_lines, tidy
from mocodet.errors import InputError
from mocodet.metrics.overlap import CORNERS

_FLAGS = {"": False, "0": False, "false": False, "unspecified": False, "1": True, "true": True}
_LISTS = {"train", "training", "trainval", "val", "valid", "validation", "test", "testing"}


def recognise(folder: Folder) -> bool:
    return any(
        file.parent.name == "Annotations" or folder.image_beside(file) for file in folder.with_suffix(".xml")
    )


def read(folder: Folder, notes: list[str]) -> list[Entry]:
    files = folder.with_suffix(".xml")
    listed = _listed_splits(folder, files)
    entries = []
    for file in files:
        if listed and file not in listed:
            notes.append(f"{file}: skipped, as no list in ImageSets/Main names it")
            continue
        root = _parse(folder.root / file)
        if root.tag != "annotation" and not listed:
            notes.append(f"{file}: skipped, as it holds <{root.tag}> and not a VOC <annotation>")
            continue
        name = _text(root, "filename")
        image = folder.image_beside(file, name)
        if not image and (other := folder.image_named(name, file)) and not _is_annotated(other, files):
            image = other
        if image:
            splits = listed.get(file, {split_of(image.parent) or split_of(file.parent)})
            entries.append(Entry(image, file, splits, _boxes(root, folder.root / file), _size(root)))
        elif listed:
            raise InputError(f"{folder.root / file}: its image {name or file.stem} is missing")
        else:
            notes.append(f"{file}: skipped, as its image is missing")

    annotated = {entry.image.with_suffix("") for entry in entries}
    folders, stems = {image.parent for image in annotated}, {file.stem for file in files}
    for image in folder.images:
        if image.parent in folders and image.stem not in stems and image.with_suffix("") not in annotated:
            notes.append(f"{image}: skipped, as it has no XML file")
    return entries


def _is_annotated(image: Path, files: list[Path]) -> bool:
    return any(file.stem == image.stem for file in files)


def _listed_splits(folder: Folder, files: list[Path]) -> dict[Path, set[str | None]]:
    """The splits of each XML file that a list names."""
    by_stem = defaultdict(list)
    for file in files:
        by_stem[tidy(file.stem)].append(file)
    lists = [
        file
        for file in folder.with_suffix(".txt")
        if file.parent.parts[-2:] == ("ImageSets", "Main") and file.stem.lower() in _LISTS
    ]
    listed: dict[Path, set[str | None]] = defaultdict(set)
    # trainval comes last, and only adds what train and val leave out.
    for source in sorted(lists, key=lambda file: file.stem.lower() == "trainval"):
        split, is_union = split_of(Path(source.stem)), source.stem.lower() == "trainval"
        for where, line in read_lines(folder.root / source):
            file = _listed_file(line, where, source.parents[2], by_stem)
            if not (is_union and "val" in listed[file]):
                listed[file].add(split)
    return dict(listed)


def _listed_file(line: str, where: str, base: Path, by_stem: dict[str, list[Path]]) -> Path:
    written = written_path(line)
    stem = written.stem if written.suffix.lower() in SUFFIXES | {".xml"} else written.name
    found = by_stem.get(tidy(stem)) or by_stem.get(tidy(re.sub(r"\s+(-1|0|1)$", "", stem)), [])
    if len(found) > 1:
        home = base / "Annotations" / written.parent
        found = [file for file in found if file.parent == home] or found
    if len(found) != 1:
        cause = f"could mean {found[0]} or {found[1]}" if found else f"has no annotation {stem}.xml"
        raise InputError(f"{where}: {line!r} {cause}")
    return found[0]


def _parse(path: Path) -> Element:
    content = read_bytes(path)
    try:
        return ElementTree.fromstring(content)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{path}: not valid XML: {error}") from None


def _text(element: Element, tag: str) -> str:
    return (element.findtext(tag) or "").strip()


def _size(root: Element) -> tuple[float, float] | None:
    try:
        width, height = float(_text(root, "size/width")), float(_text(root, "size/height"))
    except ValueError:
        return None
    return (width, height) if width and height else None


def _boxes(root: Element, path: Path) -> list[Box]:
    if root.tag != "annotation":
        raise InputError(f"{path}: holds <{root.tag}> and not a VOC <annotation>")
    return [_box(item, f"{path}, object {n}") for n, item in enumerate(root.findall("object"), 1)]


def _box(item: Element, where: str) -> Box:
    """Only direct children are read, as a person's <part> has a name and a box of its own."""
    label, frames = tidy(_text(item, "name")), item.findall("bndbox")
    if not label:
        raise InputError(f"{where}: has no <name>")
    if len(frames) != 1:
        raise InputError(f"{where}: has {len(frames)} <bndbox> elements; give each object one")
    difficult = _text(item, "difficult")
    if difficult.lower() not in _FLAGS:
        raise InputError(f"{where}: <difficult> must be 0 or 1, not {difficult!r}")
    x1, y1, x2, y2 = (number(_text(frames[0], tag), f"{where}, <{tag}>") for tag in CORNERS)
    return Box(label, (x1 - 1, y1 - 1, x2, y2), _FLAGS[difficult.lower()])
