"""Scoring detection files against a data set."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import pandas as pd

from mocodet.core.errors import InputError
from mocodet.data.align import aligned_detections
from mocodet.data.dataset import Dataset
from mocodet.data.text import tidy
from mocodet.metrics import caltech, voc
from mocodet.metrics.protocols import SUBSETS


@dataclass(frozen=True)
class Score:
    protocol: str
    split: str
    images: int
    detections: int
    mean: float  # percent, over the labels that have a figure
    per_label: dict[str, float | None]  # None for a label without a box that counts
    notes: list[str]
    miss_rate_at_1_fppi: float | None = None


def score_files(
    dataset: Dataset,
    paths: Sequence[Path],
    split: str = "test",
    protocol: str = "voc07",
    labels: Sequence[str] | None = None,
    subset: str = "reasonable",
    height_scale: float = 1,
    label_map: Path | None = None,
) -> Score:
    """Score the rows that belong to `split` and to `labels`, by default all of the data set's.

    `subset` and `height_scale` are the Caltech protocol's.
    """
    notes: list[str] = []
    if split == "test" and dataset.test_split != split:
        split = dataset.test_split
        notes.append(f"there is no test split, so {split} is scored")
    part = dataset.subset(split)
    labels = [tidy(label) for label in labels] if labels else dataset.labels
    if unknown := sorted({*labels} - {*dataset.labels}):
        raise InputError(f"{dataset.root}: has no box with the label {unknown[0]!r}")

    found = pd.concat(
        [aligned_detections(path, dataset, split, label_map, notes) for path in dict.fromkeys(paths)]
    )
    for column, wanted, others in (("image", part.images["image"], "splits"), ("label", labels, "labels")):
        kept = found[column].isin(wanted)
        if not kept.all():
            notes.append(f"left out {(~kept).sum()} detections of other {others}")
        found = found[kept]

    last_rates = {}
    if protocol == "caltech":
        options = len(part.images), SUBSETS[subset], height_scale
        curves = {label: caltech.evaluate(found, part.boxes, label, *options) for label in labels}
        result = {label: caltech.log_average(*curve) for label, curve in curves.items()}
        last_rates = {label: caltech.reference_rates(*curve)[-1] for label, curve in curves.items()}
    else:
        result = _average_precisions(found, part.boxes, labels, protocol)
    defined = {label: figure for label, figure in result.items() if not math.isnan(figure)}
    if not defined:
        raise InputError(f"{dataset.root}: the split {split!r} has no boxes to score against")
    per_label = {label: defined.get(label) for label in labels}
    last_rate = fmean(map(last_rates.__getitem__, defined)) if last_rates else None
    mean = fmean(defined.values())
    return Score(protocol, split, len(part.images), len(found), mean, per_label, notes, last_rate)


def _average_precisions(
    found: pd.DataFrame, boxes: pd.DataFrame, labels: Sequence[str], protocol: str
) -> dict[str, float]:
    if protocol != "coco":
        return voc.evaluate(found, boxes, labels, protocol)
    from mocodet.metrics import coco  # slow to import

    return coco.evaluate(found, boxes, labels)
