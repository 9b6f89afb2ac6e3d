"""The figures that describe a data set."""

from typing import Any

import pandas as pd

from mocodet.core.errors import InputError
from mocodet.data.dataset import Dataset


def summarise(dataset: Dataset) -> dict[str, Any]:
    """Counts by split and label, box sizes, repeated images and notes, as plain values."""
    images = dataset.images
    boxes = dataset.boxes.merge(images[["image", "split"]], on="image")
    splits = [split for split in ("train", "val", "test") if (images["split"] == split).any()]
    repeated = images[images["group"].duplicated(keep=False)]
    return {
        "format": dataset.format,
        "root": str(dataset.root),
        "images": len(images),
        "boxes": len(boxes),
        "splits": {split: _counts(dataset.subset(split)) for split in splits},
        "labels": {label: _describe(rows, splits) for label, rows in boxes.groupby("label")},
        "repeated": [list(paths) for _, paths in repeated.groupby("group")["path"]],
        "notes": _notes(dataset),
    }


def _counts(dataset: Dataset) -> dict[str, int]:
    images, boxes = dataset.images, dataset.boxes
    return {"images": len(images), "boxes": len(boxes), "empty": len(images) - boxes["image"].nunique()}


def _describe(boxes: pd.DataFrame, splits: list[str]) -> dict[str, Any]:
    def count(rows: pd.DataFrame) -> dict[str, int]:
        return {"images": rows["image"].nunique(), "boxes": len(rows)}

    return {
        **count(boxes),
        "difficult": int(boxes["difficult"].sum()),
        "ignore": int(boxes["ignore"].sum()),
        "splits": {split: count(boxes[boxes["split"] == split]) for split in splits},
        "width": _spread(boxes["xmax"] - boxes["xmin"]),
        "height": _spread(boxes["ymax"] - boxes["ymin"]),
    }


def _spread(sizes: pd.Series) -> dict[str, float]:
    return {name: round(float(sizes.agg(name)), 2) for name in ("min", "median", "max")}


def _notes(dataset: Dataset) -> list[str]:
    """The reader's notes, and what a run with the default splits would add to them."""
    try:
        training, test = dataset.partition()
    except InputError as error:
        return [*dataset.notes, f"cannot be trained on: {error}"]
    notes = list(training.notes)
    for part, purpose in ((training, "train on"), (test, "score on")):
        notes += [f"{label} has no box to {purpose}" for label in sorted({*dataset.labels} - {*part.labels})]
    return notes
