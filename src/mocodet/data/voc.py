"""PASCAL VOC annotations: one XML file for each image, and optional split lists in ImageSets/Main."""

import re
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from mocodet.core.boxes import CORNERS
from mocodet.core.errors import InputError
from mocodet.data.entries import Box, Entry
from mocodet.data.folder import SPLIT_WORDS, Folder, closest_paths, image_stem, split_of, written_path
from mocodet.data.text import flag, number, read_bytes, read_lines, recorded_size, tidy


def count_annotated(folder: Folder) -> int:
    files = folder.with_suffix(".xml")
    return sum(file.parent.name == "Annotations" or folder.has_image(file.stem) for file in files)


def read(folder: Folder, notes: list[str]) -> list[Entry]:
    files = folder.with_suffix(".xml")
    by_stem = defaultdict(list)
    for file in files:
        by_stem[tidy(file.stem)].append(file)
    listed = _listed_splits(folder, by_stem, notes)

    entries = []
    for file in files:
        if listed and file not in listed:
            notes.append(f"{file}: skipped, as no list in ImageSets/Main names it")
            continue
        path = folder.root / file
        root = _parse(path)
        name = _text(root, "filename")
        image = folder.image_beside(file, name)
        # <filename> is often stale, so it is a last resort, and never takes another file's image.
        if not image and image_stem(written_path(name)) not in by_stem:
            image = folder.image_named(name, file)
        if image:
            splits = listed.get(file) or {split_of(image.parent) or split_of(file.parent)}
            size = recorded_size(_text(root, "size/width"), _text(root, "size/height"))
            entries.append(Entry(image, file, splits, _boxes(root, path), size))
        elif listed:
            raise InputError(f"{path}: its image {file.stem} is missing")
        else:
            notes.append(f"{file}: skipped, as no image has its name")

    used = {entry.image for entry in entries}
    for image in folder.images:
        if image not in used and not (listed and tidy(image.stem) in by_stem):
            notes.append(f"{image}: skipped, as it has no XML file")
    return entries


def _listed_splits(
    folder: Folder, by_stem: dict[str, list[Path]], notes: list[str]
) -> dict[Path, set[str | None]]:
    """The splits of each XML file that a list names."""
    listed: dict[Path, set[str | None]] = {}
    for source in folder.split_lists():
        if source.parent.parts[-2:] == ("ImageSets", "Main"):
            split, home = SPLIT_WORDS[source.stem.lower()], source.parents[2] / "Annotations"
            if not (lines := read_lines(folder.root / source)):
                notes.append(f"{source}: lists no images")
            for where, line in lines:
                listed.setdefault(_listed_file(line, where, home, by_stem), set()).add(split)
    return listed


def _listed_file(line: str, where: str, home: Path, by_stem: dict[str, list[Path]]) -> Path:
    """The XML file for a line: a stem or a path, perhaps followed by a class list's -1, 0 or 1."""
    written = written_path(line.removesuffix(".xml"))
    stem = image_stem(written)
    found = by_stem.get(stem) or by_stem.get(re.sub(r" (-1|0|1)$", "", stem), [])
    if len(found) > 1:
        found = closest_paths(found, home / written)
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
    difficult = flag(_text(item, "difficult"), f"{where}, <difficult>")
    x1, y1, x2, y2 = (number(_text(frames[0], tag), f"{where}, <{tag}>") for tag in CORNERS)
    return Box(label, (x1 - 1, y1 - 1, x2, y2), difficult)
