"""PASCAL VOC annotations: one XML file for each image, and optional split lists in ImageSets/Main."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element

from mocodet.core.boxes import CORNERS
from mocodet.core.errors import InputError
from mocodet.data import cvat
from mocodet.data.entries import Box, Entry, note_unused, splits_by_folder
from mocodet.data.folder import Folder
from mocodet.data.paths import SPLIT_WORDS, Namesakes, closest_paths, image_stem, written_path
from mocodet.data.shapes import turned
from mocodet.data.text import flag, number, read_lines, read_xml, recorded_size, tidy


def count_annotated(folder: Folder) -> int:
    return sum(folder.has_image(file.stem) or file.parent.name == "Annotations" for file in _files(folder))


def read(folder: Folder, notes: list[str]) -> list[Entry]:
    files = _files(folder)
    by_stem = Namesakes(files)
    listed = _listed_splits(folder, by_stem, notes)

    entries = []
    for file in files:
        if listed and file not in listed:
            notes.append(f"{file}: skipped, as no list in ImageSets/Main names it")
            continue
        path = folder.root / file
        root = read_xml(path)
        name = _text(root, "filename")
        image = folder.image_beside(file, name)
        # <filename> is often stale, so it is a last resort, and never takes another file's image.
        if not image and image_stem(written_path(name)) not in by_stem:
            image = folder.image_named(name, file)
        if image:
            splits = listed.get(file) or splits_by_folder(image, file)
            entries.append(Entry(image, file, splits, _boxes(root, path), _size(root)))
        elif listed:
            raise InputError(f"{path}: its image {file.stem} is missing")
        else:
            notes.append(f"{file}: skipped, as no image has its name")

    unnoted = [image for image in folder.images if not (listed and tidy(image.stem) in by_stem)]
    note_unused(unnoted, entries, "it has no XML file", notes)
    return entries


def _files(folder: Folder) -> list[Path]:
    others = set(cvat.files(folder))
    return [file for file in folder.with_suffix(".xml") if file not in others]


def _listed_splits(folder: Folder, by_stem: Namesakes, notes: list[str]) -> dict[Path, set[str | None]]:
    """The splits of each XML file that a list names."""
    listed: dict[Path, set[str | None]] = {}
    for source, split in _lists(folder).items():
        home = source.parents[2] / "Annotations"
        if not (lines := read_lines(folder.root / source)):
            notes.append(f"{source}: lists no images")
        for where, line in lines:
            listed.setdefault(_listed_file(line, where, home, by_stem), set()).add(split)
    return listed


def _lists(folder: Folder) -> dict[Path, str]:
    """Each list's split: of `train.txt` and the like, or else of `car_train.txt`, as VoTT has only these."""
    files = [file for file in folder.with_suffix(".txt") if file.parts[-3:-1] == ("ImageSets", "Main")]
    plain = [file for file in files if file.stem.lower() in SPLIT_WORDS]
    words = {file: file.stem.lower().rpartition("_")[2] for file in plain or files}
    return {file: SPLIT_WORDS[word] for file, word in words.items() if word in SPLIT_WORDS}


def _listed_file(line: str, where: str, home: Path, by_stem: Namesakes) -> Path:
    """The XML file for a line: a stem or a path, perhaps followed by a class list's -1, 0 or 1."""
    written = written_path(line.removesuffix(".xml"))
    if image_stem(written) not in by_stem:
        written = written_path(re.sub(r"\s+(-1|0|1)$", "", line))
    stem, expected = image_stem(written), home / written
    found = closest_paths(by_stem.near(stem, expected.parts[:-1]), expected)
    if len(found) != 1:
        cause = f"could mean {found[0]} or {found[1]}" if found else f"has no annotation {stem}.xml"
        raise InputError(f"{where}: {line!r} {cause}")
    return found[0]


def _text(element: Element, tag: str) -> str:
    return (element.findtext(tag) or "").strip()


def _size(root: Element) -> tuple[float, float] | None:
    size = root.find("size")
    return None if size is None else recorded_size(size.findtext("width"), size.findtext("height"))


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
    degrees = 0.0
    if (attributes := item.find("attributes")) is not None:  # CVAT's
        degrees = number(_text(attributes, "attribute[name='rotation']/value") or 0, f"{where}, rotation")
    return Box(label, turned((x1 - 1, y1 - 1, x2, y2), degrees), difficult)
