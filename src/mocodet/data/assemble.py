"""Checking a reader's entries against the images, and building the two tables."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from mocodet.core.boxes import CORNERS
from mocodet.core.errors import InputError
from mocodet.data.dataset import Dataset
from mocodet.data.entries import Entry
from mocodet.data.images import ImageInfo, image_names, inspect_image
from mocodet.data.splits import given_splits, photograph_groups, seeded_splits

IMAGE_COLUMNS = ["image", "path", "width", "height", "upright", "split", "group", "digest"]
BOX_COLUMNS = ["image", "label", *CORNERS, "difficult", "ignore"]
MIN_SHARE_INSIDE = 0.5


def assemble(root: Path, format: str, entries: list[Entry], notes: list[str]) -> Dataset:
    entries = _merged(root, entries)
    names = image_names(entry.image for entry in entries)
    image_rows, box_rows = [], []
    for name, entry in zip(names, entries, strict=True):
        info = inspect_image(root / entry.image)
        width, height, upright = _orient(entry, info, notes)
        image_rows.append((name, entry.image.as_posix(), width, height, upright, info.digest))
        box_rows += [(name, *row) for row in _usable_boxes(entry, width, height, notes)]
    if not box_rows:
        hint = f" ({notes[-1]})" if notes else ""
        raise InputError(f"{root}: found no usable boxes in the {format} format{hint}")

    images = pd.DataFrame(image_rows, columns=["image", "path", "width", "height", "upright", "digest"])
    groups = photograph_groups(names, [entry.image for entry in entries], list(images["digest"]))
    splits = given_splits(entries, notes)
    if splits is None:
        splits = seeded_splits(groups)
        notes.append(f"no test images are given, so a seeded split holds out {splits.count('test')}")
    images = images.assign(split=splits, group=groups)[IMAGE_COLUMNS]
    boxes = pd.DataFrame(box_rows, columns=BOX_COLUMNS)
    images, boxes = (t.sort_values("image", kind="stable", ignore_index=True) for t in (images, boxes))
    numbering = {name: entry.numbering for name, entry in zip(names, entries, strict=True) if entry.numbering}
    return Dataset(root, format, images, boxes, tuple(notes), numbering)


def _merged(root: Path, entries: list[Entry]) -> list[Entry]:
    """One entry for each image: several files may describe it, if they agree."""
    by_image: dict[Path, Entry] = {}
    for entry in entries:
        first = by_image.setdefault(entry.image, entry)
        if first is not entry and set(first.boxes) != set(entry.boxes):
            raise InputError(
                f"{root / entry.image}: has different boxes in {first.source} and in {entry.source}"
            )
        if "test" in entry.splits or ("val" in entry.splits and "test" not in first.splits):
            first.numbering = entry.numbering  # results use the ids of the split that keeps the image
        first.splits |= entry.splits
    return list(by_image.values())


def _orient(entry: Entry, info: ImageInfo, notes: list[str]) -> tuple[int, int, bool]:
    """The width and height that the boxes refer to, and whether that is the upright image."""
    width, height = info.size[::-1] if info.sideways else info.size
    if entry.size in (None, (width, height)):
        return width, height, True
    if entry.size == info.size:
        notes.append(f"{entry.image}: EXIF rotation not applied, as {entry.source} records the stored size")
        return *info.size, False
    recorded = "{:g} x {:g}".format(*entry.size or ())
    notes.append(f"{entry.source}: records {recorded} pixels, but {entry.image} has {width} x {height}")
    return width, height, True


def _usable_boxes(entry: Entry, width: int, height: int, notes: list[str]) -> Iterator[tuple]:
    """Rows for the entry's boxes, in pixels and clipped to the image."""
    limits = (width, height, width, height)
    scales = limits if entry.normalised else (1, 1, 1, 1)
    for box in entry.boxes:
        corners = [round(float(value * scale), 2) for value, scale in zip(box.corners, scales, strict=True)]
        clipped = [float(min(max(0, value), limit)) for value, limit in zip(corners, limits, strict=True)]
        flaw = _flaw(corners, clipped)
        # An overshoot of one pixel only shows that a tool counts from 0 where its format counts from 1.
        if flaw or max(abs(a - b) for a, b in zip(corners, clipped, strict=True)) > 1:
            what = (
                f"the {box.label} box ({', '.join(f'{value:g}' for value in corners)}) of {entry.image.name}"
            )
            action = f"skipped {what}: {flaw}" if flaw else f"clipped {what} to the image"
            notes.append(f"{entry.source}: {action}")
        if not flaw:
            yield box.label, *clipped, box.difficult, box.ignore


def _flaw(corners: list[float], clipped: list[float]) -> str | None:
    width, height = corners[2] - corners[0], corners[3] - corners[1]
    if min(width, height) < 0:
        return "its corners are inverted"
    if round(min(width, height), 2) <= 1:
        return "it is no more than a pixel across"
    if (clipped[2] - clipped[0]) * (clipped[3] - clipped[1]) < MIN_SHARE_INSIDE * width * height:
        return "most of it lies outside the image"
    return None
