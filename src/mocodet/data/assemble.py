"""Checking a reader's entries against the images, and building the tables."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from mocodet.core.boxes import CORNERS
from mocodet.core.errors import InputError
from mocodet.data.dataset import Dataset, by_image
from mocodet.data.entries import EVERY_LABEL, Box, Entry
from mocodet.data.headers import measure
from mocodet.data.images import image_names
from mocodet.data.sizes import Frame, frames_of
from mocodet.data.splits import SEEDED, given_splits, photograph_groups, seeded_splits
from mocodet.data.text import label_key

IMAGE_COLUMNS = ["image", "path", "width", "height", "upright", "split", "group", "digest"]
BOX_COLUMNS = ["image", "label", *CORNERS, "difficult", "ignore"]
MIN_SHARE_INSIDE = 0.5
_INVERTED = "its corners are inverted"


def assemble(root: Path, format: str, entries: list[Entry], notes: list[str]) -> Dataset:
    """The data set of a reader's `entries`. Repairs are added to `notes`."""
    _spell_alike(entries, notes)
    entries = _merged(root, entries)
    paths = [entry.image for entry in entries]
    names = image_names(paths)
    infos = [measure(root, path) for path in paths]
    frames = frames_of(root, entries, infos, notes)
    labels = sorted({box.label for entry in entries for box in entry.boxes} - {EVERY_LABEL})

    usable, written = [], []
    for name, entry, frame in zip(names, entries, frames, strict=True):
        for box in _in_pixels(entry, frame, labels, notes):
            clipped, flaw = _checked(box, entry, frame, notes)
            if not flaw:
                usable.append((name, box.label, *clipped, box.difficult, box.ignore))
            if flaw != _INVERTED:
                written.append((name, box.label, *box.corners, box.difficult, box.ignore, bool(flaw)))

    digests = [info.digest for info in infos]
    groups = photograph_groups(names, paths, digests)
    splits = given_splits(entries, notes)
    if splits is None:
        splits = seeded_splits(groups)
        notes += [f"{SEEDED} {splits.count('test')}"] if entries else []
    images = pd.DataFrame([frame[:3] for frame in frames], columns=["width", "height", "upright"]).assign(
        image=names, path=[path.as_posix() for path in paths], split=splits, group=groups, digest=digests
    )
    return Dataset(
        root,
        format,
        by_image(images[IMAGE_COLUMNS]),
        by_image(pd.DataFrame(usable, columns=BOX_COLUMNS)),
        tuple(notes),
        {name: entry.numbering for name, entry in zip(names, entries, strict=True) if entry.numbering},
        by_image(pd.DataFrame(written, columns=[*BOX_COLUMNS, "skipped"])),
    )


def _spell_alike(entries: list[Entry], notes: list[str]) -> None:
    """Give a label that was typed in several ways its commonest spelling. Numbered classes stay apart."""
    typed = [entry for entry in entries if not (entry.numbering and entry.numbering.labels)]
    usual: dict[str, str] = {}
    changes = {}
    for label, count in Counter(box.label for entry in typed for box in entry.boxes).most_common():
        if (spelling := usual.setdefault(label_key(label), label)) != label:
            changes[label] = spelling
            notes.append(f"read the label {label!r} of {count} boxes as {spelling!r}")
    for entry in typed if changes else ():
        entry.boxes = [box._replace(label=changes.get(box.label, box.label)) for box in entry.boxes]


def _merged(root: Path, entries: list[Entry]) -> list[Entry]:
    """One entry for each image: several files may describe it, if they agree."""
    by_path: dict[Path, Entry] = {}
    for entry in entries:
        first = by_path.setdefault(entry.image, entry)
        if first is not entry and set(first.boxes) != set(entry.boxes):
            raise InputError(
                f"{root / entry.image}: has different boxes in {first.source} and in {entry.source}"
            )
        if "test" in entry.splits or ("val" in entry.splits and "test" not in first.splits):
            first.numbering = entry.numbering  # results use the ids of the split that keeps the image
        first.splits |= entry.splits
    return list(by_path.values())


def _in_pixels(entry: Entry, frame: Frame, labels: list[str], notes: list[str]) -> Iterator[Box]:
    """The entry's boxes, each once. A region for every label becomes one for each."""
    across, down = frame.scale
    digits, seen = 6 if frame.scale == (1, 1) else 2, set()
    for box in entry.boxes:
        x1, y1, x2, y2 = box.corners
        x1, y1, x2, y2 = (
            round(float(own), digits) for own in (x1 * across, y1 * down, x2 * across, y2 * down)
        )
        if (key := (box.label, x1, y1, x2, y2, box.ignore)) in seen:
            notes.append(
                f"{entry.source}: skipped {_described(box.label, key[1:5], entry)}: it is given twice"
            )
            continue
        seen.add(key)
        for label in labels if box.label == EVERY_LABEL else [box.label]:
            yield Box(label, (x1, y1, x2, y2), box.difficult, box.ignore)


def _checked(box: Box, entry: Entry, frame: Frame, notes: list[str]) -> tuple[list[float], str | None]:
    """The box's corners within the image, and what makes it unfit to learn from."""
    corners = [round(value, 2) for value in box.corners]
    clipped = corners
    if min(corners) < 0 or corners[2] > frame.width or corners[3] > frame.height:
        clipped = [
            float(min(max(0, value), limit)) for value, limit in zip(corners, frame[:2] * 2, strict=True)
        ]
    if flaw := _flaw(corners, clipped):
        notes.append(f"{entry.source}: skipped {_described(box.label, corners, entry)}: {flaw}")
    # An overshoot of one pixel only shows that a tool counts from 0 where its format counts from 1.
    elif clipped is not corners and max(abs(a - b) for a, b in zip(corners, clipped, strict=True)) > 1:
        notes.append(f"{entry.source}: clipped {_described(box.label, corners, entry)} to the image")
    return clipped, flaw


def _described(label: str, corners: Sequence[float], entry: Entry) -> str:
    return f"the {label} box ({', '.join(f'{value:g}' for value in corners)}) of {entry.image.name}"


def _flaw(corners: list[float], clipped: list[float]) -> str | None:
    width, height = corners[2] - corners[0], corners[3] - corners[1]
    if min(width, height) < 0:
        return _INVERTED
    if round(min(width, height), 2) <= 1:
        return "it is no more than a pixel across"
    if (clipped[2] - clipped[0]) * (clipped[3] - clipped[1]) < MIN_SHARE_INSIDE * width * height:
        return "most of it lies outside the image"
    return None
