"""What a reader finds in the annotation files, before it is checked against the images."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Box:
    label: str
    corners: tuple[float, float, float, float]  # 0-based continuous xmin, ymin, xmax, ymax
    difficult: bool = False
    ignore: bool = False


@dataclass(frozen=True)
class Numbering:
    """The ids by which COCO results may refer to an image and to its labels."""

    image: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict)  # by id, with those that have no box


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
