"""Which pixels an annotation counts in, where the size that it records is not the image's."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from mocodet.core.errors import InputError
from mocodet.data.entries import Entry
from mocodet.data.images import ImageInfo

OVERSHOOT = 1.03  # a box may reach so far beyond the size that it was drawn in
CLEAR_MAJORITY = 10
CHANCE = 1e-3

Size = tuple[float, float]


class Frame(NamedTuple):
    """An image as its boxes see it."""

    width: int
    height: int
    upright: bool
    scale: Size = (1, 1)  # from the annotation's units to pixels


def frames_of(
    root: Path, entries: Sequence[Entry], infos: Sequence[ImageInfo], notes: list[str]
) -> list[Frame]:
    """Each entry's frame. The boxes of an image that was resized after labelling are scaled with it."""
    frames = [_oriented(entry, info, notes) for entry, info in zip(entries, infos, strict=True)]
    odd = {
        position: (entry, entry.size, (frame.width, frame.height))
        for position, (entry, frame) in enumerate(zip(entries, frames, strict=True))
        if entry.size and entry.size != frame[:2] and not entry.normalised
    }
    usual = _usual_reading(list(odd.values()))
    for position, (entry, recorded, actual) in odd.items():
        fact = f"{entry.source}: records {_text(recorded)} pixels, but {entry.image} has {_text(actual)}"
        reading = _reading(entry, recorded, actual) or usual
        if reading == "actual" or not entry.boxes or math.dist(recorded, actual) < 1.5:
            notes.append(fact)
        elif reading == "recorded" and _same_shape(recorded, actual):
            frames[position] = frames[position]._replace(
                scale=(actual[0] / recorded[0], actual[1] / recorded[1])
            )
            notes.append(f"{fact}; its boxes are scaled to that")
        else:
            cause = (
                "may have been cropped, padded, stretched or turned" if reading else "may have been resized"
            )
            raise InputError(
                f"{root}/{fact}, so it {cause} after labelling; use the image that was labelled, "
                "or correct the recorded size and the boxes"
            )
    return frames


def _text(size: Size) -> str:
    return f"{size[0]:g} x {size[1]:g}"


def _oriented(entry: Entry, info: ImageInfo, notes: list[str]) -> Frame:
    """The upright image, unless the recorded size is that of the stored one."""
    size, upright = info.upright_size, True
    if (
        info.sideways
        and entry.size
        and _same_shape(entry.size, info.size)
        and not _same_shape(entry.size, size)
    ):
        notes.append(f"{entry.image}: EXIF rotation not applied, as {entry.source} records the stored size")
        size, upright = info.size, False
    return Frame(*size, upright, size if entry.normalised else (1, 1))


def _same_shape(a: Size, b: Size) -> bool:
    """Whether one is the other resized, but for rounding to whole pixels."""
    small, large = sorted([a, b], key=math.prod)
    return abs(small[0] * large[1] - small[1] * large[0]) <= sum(large)


def _reading(entry: Entry, recorded: Size, actual: Size) -> str | None:
    """The size that the entry's boxes are in, if they fit only one."""
    fits = [
        all(
            box.corners[2] <= OVERSHOOT * width + 1 and box.corners[3] <= OVERSHOOT * height + 1
            for box in entry.boxes
        )
        for width, height in (recorded, actual)
    ]
    return None if fits[0] == fits[1] else "recorded" if fits[0] else "actual"


def _usual_reading(odd: list[tuple[Entry, Size, Size]]) -> str | None:
    """The size to go by where boxes fit both, as the other images show it; None if they disagree."""
    readings = [_reading(*own) for own in odd]
    for_recorded, for_actual = readings.count("recorded"), readings.count("actual")
    if for_recorded or for_actual:
        if for_recorded >= CLEAR_MAJORITY * for_actual:
            return "recorded"
        return "actual" if for_actual >= CLEAR_MAJORITY * for_recorded else None
    # Boxes that were scaled with their images all lie in one corner of a larger recorded size.
    chance = math.prod(
        min(1, actual[0] / recorded[0]) * min(1, actual[1] / recorded[1])
        for entry, recorded, actual in odd
        if entry.boxes
    )
    return "actual" if chance < CHANCE else "recorded"
