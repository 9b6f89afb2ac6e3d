"""CVAT's own XML, for images or for a video's frames: one file for many images."""

import re
from collections.abc import Hashable, Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from mocodet.core.errors import InputError
from mocodet.data.entries import Box, Corners, Entry, note_unused, splits_by_file
from mocodet.data.folder import Folder
from mocodet.data.paths import split_of
from mocodet.data.shapes import bounds, coordinates, ellipse, joined, turned
from mocodet.data.text import flag, number, read_marks, read_xml, recorded_size, tidy

_FRAME = re.compile(r"frame_(\d{6})")


def files(folder: Folder) -> list[Path]:
    """The XML files whose root is CVAT's <annotations>."""
    unpaired = (file for file in folder.with_suffix(".xml") if not folder.has_image(file.stem))
    return [file for file in unpaired if re.search(rb"<annotations[\s>]", read_marks(folder.root / file))]


def count_annotated(folder: Folder) -> int:
    return sum(
        read_marks(folder.root / file).count(b"<image ") or len(folder.images) for file in files(folder)
    )


def read(folder: Folder, notes: list[str]) -> list[Entry]:
    entries: list[Entry] = []
    for file in files(folder):
        root = read_xml(folder.root / file)
        entries += _images(root, file, folder, notes)
        if root.find("track") is not None:
            entries += _frames(root, file, folder, notes)
    note_unused(folder.images, entries, "no XML file lists it", notes)
    return entries


def _images(root: Element, file: Path, folder: Folder, notes: list[str]) -> Iterator[Entry]:
    for element in root.findall("image"):
        name, subset = element.get("name", ""), element.get("subset", "")
        where = f"{folder.root / file}, image {name}"
        # A project's export has a folder for each subset, which the names leave out.
        image = folder.image_named(f"{subset}/{name}", file) if subset else None
        image = image or folder.listed_image(name, file, str(folder.root / file))
        split = split_of(Path(subset))
        boxes = _boxes([(shape, shape) for shape in element if shape.tag != "tag"], where, notes)
        size = recorded_size(element.get("width"), element.get("height"))
        yield Entry(image, file, {split} if split else splits_by_file(image, file), boxes, size)


def _frames(root: Element, file: Path, folder: Folder, notes: list[str]) -> Iterator[Entry]:
    """A track has a shape in each frame that shows its object, so the other frames show none."""
    path = folder.root / file
    if len(root.findall("meta/project/tasks/task")) > 1:
        raise InputError(f'{path}: holds the tracks of several tasks; export it as "CVAT for images"')
    near = (image for image in folder.images if image.is_relative_to(file.parent))
    shapes: dict[int, list[tuple[Element, Element]]] = {
        int(frame[1]): [] for image in near if (frame := _FRAME.fullmatch(image.stem))
    }
    for track in root.findall("track"):
        for shape in track:
            if not flag(shape.get("outside"), f"{path}, outside"):
                shapes.setdefault(int(number(shape.get("frame"), f"{path}, frame")), []).append(
                    (shape, track)
                )
    size = recorded_size(*(root.findtext(f"meta//original_size/{side}") for side in ("width", "height")))
    for position, own in sorted(shapes.items()):
        image = folder.listed_image(f"frame_{position:06}", file, str(path))
        boxes = _boxes(own, f"{path}, frame {position}", notes)
        yield Entry(image, file, splits_by_file(image, file), boxes, size)


def _boxes(shapes: list[tuple[Element, Element]], where: str, notes: list[str]) -> list[Box]:
    """Each shape comes with the element that has its label: itself, or its track."""
    pieces: list[tuple[Box, Hashable]] = []
    for shape, owner in shapes:
        if not (label := tidy(owner.get("label", ""))):
            raise InputError(f"{where}: a <{shape.tag}> has no label")
        if not (corners := _corners(shape, where)):
            notes.append(f"{where}: skipped the <{shape.tag}> {label}, which outlines no object")
            continue
        difficult = flag(shape.findtext("attribute[@name='difficult']"), f"{where}, difficult")
        is_piece = shape.tag in ("polygon", "mask") and owner.get("group_id", "0") != "0"
        pieces.append((Box(label, corners, difficult), owner.get("group_id") if is_piece else None))
    return joined(pieces)


def _corners(shape: Element, where: str) -> Corners | None:
    def numbers(*names: str) -> list[float]:
        return [number(shape.get(name), f"{where}, {name}") for name in names]

    degrees = number(shape.get("rotation", 0), f"{where}, rotation")
    if shape.tag == "box":
        x1, y1, x2, y2 = numbers("xtl", "ytl", "xbr", "ybr")
        return turned((x1, y1, x2, y2), degrees)
    if shape.tag == "ellipse":
        x, y, radius_x, radius_y = numbers("cx", "cy", "rx", "ry")
        return ellipse(x, y, radius_x, radius_y, degrees)
    if shape.tag == "mask":
        x, y, width, height = numbers("left", "top", "width", "height")
        return x, y, x + width, y + height
    if shape.tag == "polygon":
        return bounds(coordinates([point.split(",") for point in shape.get("points", "").split(";")], where))
    return None
