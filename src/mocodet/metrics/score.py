"""Scoring detection files against a data set."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import pandas as pd

from mocodet.data.align import aligned_detections
from mocodet.data.dataset import Dataset
from mocodet.data.text import tidy
from mocodet.errors import InputError
from mocodet.metrics import voc


@dataclass(frozen=True)
class Score:
    protocol: str
    split: str
    images: int
    detections: int
    mean: float  # percent, over the labels that have an AP
    per_label: dict[str, float | None]  # None for a label without a box that counts
    notes: list[str]


def score_files(
    dataset: Dataset,
    paths: Sequence[Path],
    split: str = "test",
    protocol: str = "voc07",
    labels: Sequence[str] | None = None,
) -> Score:
    """Score the rows that belong to `split` and to `labels`, by default all of the data set's."""
    notes = []
    if split == "test" and dataset.test_split != split:
        split = dataset.test_split
        notes.append(f"there is no test split, so {split} is scored")
    part = dataset.subset(split)
    labels = [tidy(label) for label in labels] if labels else dataset.labels
    if unknown := sorted({*labels} - {*dataset.labels}):
        raise InputError(f"{dataset.root}: has no box with the label {unknown[0]!r}")

    found = pd.concat([aligned_detections(path, dataset, split) for path in dict.fromkeys(paths)])
    for column, wanted, others in (("image", part.images["image"], "splits"), ("label", labels, "labels")):
        kept = found[column].isin(wanted)
        if not kept.all():
            notes.append(f"left out {(~kept).sum()} detections of other {others}")
        found = found[kept]

    result = _evaluate(found, part.boxes, labels, protocol)
    defined = {label: ap for label, ap in result.items() if not math.isnan(ap)}
    if not defined:
        raise InputError(f"{dataset.root}: the split {split!r} has no boxes to score against")
    per_label = {label: defined.get(label) for label in labels}
    return Score(protocol, split, len(part.images), len(found), fmean(defined.values()), per_label, notes)


def _evaluate(
    found: pd.DataFrame, boxes: pd.DataFrame, labels: Sequence[str], protocol: str
) -> dict[str, float]:
    if protocol != "coco":
        return voc.evaluate(found, boxes, labels, protocol)
    from mocodet.metrics import coco  # slow to import

    return coco.evaluate(found, boxes, labels)
