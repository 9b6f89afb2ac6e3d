"""What a reader finds in the annotation files, before it is checked against the images."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from mocodet.data.paths import split_around, split_of

Corners = tuple[float, float, float, float]  # 0-based continuous xmin, ymin, xmax, ymax
EVERY_LABEL = ""  # the label of a region in which no class is scored


class Box(NamedTuple):
    label: str
    corners: Corners
    difficult: bool = False
    ignore: bool = False


@dataclass(frozen=True)
class Numbering:
    """The ids by which COCO results may refer to an image and to its labels.

    `image` and `ids` are as the data set's file has them, where "10" is not 10.
    """

    image: int | str | None = None
    labels: Mapping[str, str] = field(default_factory=dict)  # by id, with those that have no box
    ids: Mapping[str, int | str] = field(default_factory=dict)  # by label


@dataclass
class Entry:
    """One image and its boxes. Paths are relative to the data set's folder."""

    image: Path
    source: Path  # the annotation file
    splits: set[str | None]  # every split that claims the image; None stands for no split
    boxes: list[Box] = field(default_factory=list)
    size: tuple[float, float] | None = None  # the width and height that the annotation records
    normalised: bool = False  # whether corners are fractions of the image's size
    numbering: Numbering | None = None


def splits_by_folder(image: Path, source: Path) -> set[str | None]:
    """The split of an image that has an annotation file of its own."""
    return {split_around(image) or split_around(source)}


def splits_by_file(image: Path, source: Path) -> set[str | None]:
    """The split of an image that `source` lists among others."""
    return {split_of(source.with_suffix("")) or split_around(image)}


def note_unused(images: list[Path], entries: list[Entry], cause: str, notes: list[str]) -> None:
    """Note each image that has no entry. Where none has, the error that follows says more."""
    if used := {entry.image for entry in entries}:
        notes += [f"{image}: skipped, as {cause}" for image in images if image not in used]
