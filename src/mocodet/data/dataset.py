"""The tables of images and boxes that every reader produces."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from mocodet.core.errors import InputError
from mocodet.data.entries import Numbering
from mocodet.data.splits import seeded_splits

SPLITS = {
    "train": {"train"},
    "val": {"val"},
    "trainval": {"train", "val"},
    "test": {"test"},
    "all": {"train", "val", "test"},
}


@dataclass(frozen=True, eq=False)
class Dataset:
    """A labelled set of images.

    `images` is sorted by `image`, a unique name. Its other columns are `path` (relative to `root`),
    `width`, `height`, `upright` (for `load_image`), `split`, `group` (equal for all versions of
    one photograph) and `digest` (of the file's bytes).

    `boxes` has `image`, `label`, the 0-based continuous `xmin`, `ymin`, `xmax`, `ymax`, and the
    flags `difficult` and `ignore` (a crowd region).

    `notes` lists everything that was repaired or skipped, one line each. `numbering` keeps,
    by image, the ids of COCO and YOLO files. `written` is for `unrepaired`.
    """

    root: Path
    format: str
    images: pd.DataFrame
    boxes: pd.DataFrame
    notes: tuple[str, ...] = ()
    numbering: Mapping[str, Numbering] = field(default_factory=dict, repr=False)
    written: pd.DataFrame | None = field(default=None, repr=False)

    @property
    def unrepaired(self) -> pd.DataFrame:
        """The boxes as the files give them: not clipped, and with those that are `skipped` in `boxes`."""
        return self.boxes.assign(skipped=False) if self.written is None else self.written

    @property
    def truth(self) -> pd.DataFrame:
        """The rows of `boxes`, but not clipped, as the benchmarks' own tools score against them."""
        boxes = self.unrepaired
        return boxes[~boxes["skipped"].astype(bool)].drop(columns="skipped").reset_index(drop=True)

    @property
    def labels(self) -> list[str]:
        """The labels that have a box, sorted."""
        return sorted(self.boxes["label"].unique())

    @property
    def objects(self) -> pd.DataFrame:
        """The boxes that a detector must find."""
        return self.boxes[~(self.boxes["difficult"] | self.boxes["ignore"])]

    @property
    def test_split(self) -> str:
        """The split to score on: val stands in for a missing test split."""
        present = set(self.images["split"])
        return "val" if "val" in present and "test" not in present else "test"

    def subset(self, split: str) -> Dataset:
        """The images of train, val, trainval, test or all."""
        return self.keep(self.images["split"].isin(_members(split)))

    def resplit(self, fifth: int) -> Dataset:
        """For cross-validation: one seeded fifth of the images is the test split, whatever was given."""
        return replace(
            self, images=self.images.assign(split=seeded_splits(list(self.images["group"]), fifth))
        )

    def partition(self, train: str = "trainval", test: str = "test") -> tuple[Dataset, Dataset]:
        """The images to train on and those to score on, with no photograph on both sides."""
        training, testing = _members(train), _members(test)
        if training & testing:
            raise InputError(f"the training split {train!r} overlaps the test split {test!r}")
        notes = []
        if test == "test" and self.test_split == "val":
            training, testing = training - {"val"}, {"val"}
            notes.append("there is no test split, so val is the test")

        in_training, in_test = self.images["split"].isin(training), self.images["split"].isin(testing)
        repeats = in_training & self.images["group"].isin(self.images["group"][in_test])
        if not in_test.any():
            raise InputError(f"{self.root}: the split {test!r} has no images to score on")
        if not (in_training & ~repeats).any():
            cause = "only repeats test images" if repeats.any() else "has no images to train on"
            raise InputError(f"{self.root}: the split {train!r} {cause}")
        for path in self.images["path"][repeats]:
            notes.append(f"{path}: left out of training, as it repeats a test image")
        noted = replace(self, notes=(*self.notes, *notes))
        return noted.keep(in_training & ~repeats), noted.keep(in_test)

    def keep(self, wanted: pd.Series) -> Dataset:
        """The images for which `wanted` is true, and their boxes."""
        images = self.images[wanted].reset_index(drop=True)
        boxes, written = (
            table[table["image"].isin(images["image"])].reset_index(drop=True)
            for table in (self.boxes, self.unrepaired)
        )
        return replace(self, images=images, boxes=boxes, written=None if self.written is None else written)


def by_image(table: pd.DataFrame) -> pd.DataFrame:
    """A table in the order of a data set's."""
    return table.sort_values("image", kind="stable", ignore_index=True)


def _members(split: str) -> set[str]:
    if split not in SPLITS:
        raise InputError(f"unknown split {split!r}: choose from {', '.join(SPLITS)}")
    return SPLITS[split]
