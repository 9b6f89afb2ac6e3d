"""Scoring detection files against a data set."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

import pandas as pd

from mocodet.core.errors import InputError
from mocodet.core.protocols import SUBSETS
from mocodet.data.align import aligned_rows
from mocodet.data.dataset import SPLITS, Dataset
from mocodet.data.detections import COLUMNS
from mocodet.data.label_map import listing
from mocodet.data.text import tidy
from mocodet.metrics import caltech, voc
from mocodet.metrics.by_class import TABULATED, class_table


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
    by_class: pd.DataFrame | None = None  # a `class_table`; the Caltech protocol has none


def score_files(
    dataset: Dataset,
    paths: Sequence[Path],
    split: str | None = None,
    protocol: str = "voc07",
    labels: Sequence[str] | None = None,
    subset: str = "reasonable",
    height_scale: float = 1,
    label_map: Path | None = None,
    first_id: int | None = None,
    thresholds: Mapping[str, float] | None = None,
) -> Score:
    """Score the rows of detection files that belong to a split and to some labels.

    Args:
        dataset: The true boxes.
        paths: Files or folders, in any format that `mocodet evaluate` reads.
        split: By default test, or val if there is no test split or all rows are of val.
        protocol: One of `mocodet.core.protocols.PROTOCOLS`.
        labels: By default all of the data set's.
        subset: The pedestrians that the Caltech protocol asks for.
        height_scale: A factor for the detections' heights, in the Caltech protocol.
        label_map: A file that translates the detector's labels.
        first_id: The detector's number for the first class, if the files do not show it.
        thresholds: Each label's, for precision, recall and F1. By default the best for the scored images.

    Example:
        score_files(read_dataset("BCCD"), [Path("found.csv")], protocol="coco").mean
    """
    wanted = [tidy(label) for label in labels] if labels else dataset.labels
    if unknown := sorted({*wanted} - {*dataset.labels}):
        raise InputError(f"{dataset.root}: has no box with the label {unknown[0]!r}")

    def read(split: str) -> _Rows:
        return _read(dataset, list(dict.fromkeys(paths)), split, label_map, first_id)

    def score(rows: _Rows) -> Score:
        return _score(dataset, rows, wanted, protocol, subset, height_scale, thresholds)

    if split in (None, "test") and dataset.test_split == "val":
        return score(read("val").noting("there is no test split, so val is scored"))
    rows = read(split or "test")
    if split or (rows.all_in_split and not rows.table["contested"].any()):
        return score(rows)
    if not (val := read("val")).all_in_split:
        return score(rows)
    if not rows.all_in_split:
        return score(val.noting("every detection is of val, so val is scored"))
    # Names or ids repeat in val and test. Only the boxes can show that test is not the one meant.
    if (result := score(rows)).mean * 2 + 1 < score(val).mean:
        raise InputError(
            f"{paths[0]}: its images could be those of test or of val, and its boxes suit val; "
            "give --split val or --split test"
        )
    return result


@dataclass(frozen=True)
class _Rows:
    """Detections under the data set's names, with the split of each one's image."""

    source: Path
    split: str  # the one to score
    table: pd.DataFrame
    notes: list[str]

    @property
    def in_split(self) -> pd.Series:
        return self.table["split"].isin(SPLITS[self.split])

    @property
    def all_in_split(self) -> bool:
        return bool(self.in_split.all())

    def noting(self, note: str) -> _Rows:
        return replace(self, notes=[note, *self.notes])


def _read(
    dataset: Dataset, paths: list[Path], split: str, label_map: Path | None, first_id: int | None
) -> _Rows:
    notes: list[str] = []
    tables = (aligned_rows(path, dataset, split, label_map, notes, first_id) for path in paths)
    table = pd.concat((own[[*COLUMNS, "contested"]] for own in tables), ignore_index=True)
    splits = table["image"].map(dataset.images.set_index("image")["split"])
    return _Rows(paths[0], split, table.assign(split=splits), notes)


def _counted(rows: _Rows, labels: list[str], notes: list[str]) -> pd.DataFrame:
    """The rows of the split and the labels. If there are only others, a score of 0 would mislead."""
    if len(rows.table) and not rows.in_split.any():
        others = sorted(set(rows.table["split"]))
        raise InputError(
            f"{rows.source}: has no detection in {rows.split}, but only in {' and '.join(others)}; "
            f"give --split {others[0] if len(others) == 1 else 'all'}"
        )
    labelled = rows.table["label"].notna()  # the label map has noted the others
    found = rows.table[rows.in_split & labelled]
    kept = found["label"].isin(labels)
    if len(rows.table) and not kept.any():
        raise InputError(
            f"{rows.source}: no detection in {rows.split} has a label to score ({listing(labels)}); "
            "see --classes and --label-map"
        )
    for count, kind in ((labelled.sum() - len(found), "splits"), ((~kept).sum(), "labels")):
        if count:
            notes.append(f"left out {count} detections of other {kind}")
    return found[kept][COLUMNS]


def _score(
    dataset: Dataset,
    rows: _Rows,
    labels: list[str],
    protocol: str,
    subset: str,
    height_scale: float,
    thresholds: Mapping[str, float] | None,
) -> Score:
    split, notes = rows.split, list(rows.notes)
    part, found = dataset.subset(split), _counted(rows, labels, notes)
    if thresholds is not None and (lacking := {*found["label"].unique()} - {*thresholds}):
        raise InputError(
            f"{rows.source}: has detections of {listing(lacking)}, which the model does not detect"
        )
    last_rates, by_class = {}, None
    if protocol == "caltech":
        options = len(part.images), SUBSETS[subset], height_scale
        curves = {label: caltech.evaluate(found, part.boxes, label, *options) for label in labels}
        result = {label: caltech.log_average(*curve) for label, curve in curves.items()}
        last_rates = {label: caltech.reference_rates(*curve)[-1] for label, curve in curves.items()}
    else:
        # pycocotools asks for every box of a COCO file, even a speck.
        truth = part.unrepaired if protocol == dataset.format == "coco" else part.truth
        by_class = class_table(found, truth, labels, thresholds)
        if protocol in TABULATED:
            result = dict(zip(labels, by_class[TABULATED[protocol]], strict=False))
        else:
            result = voc.evaluate(found, truth, labels, protocol)
    defined = {label: figure for label, figure in result.items() if not math.isnan(figure)}
    if not defined:
        raise InputError(f"{dataset.root}: the split {split!r} has no boxes to score against")
    per_label = {label: defined.get(label) for label in labels}
    last_rate = fmean(map(last_rates.__getitem__, defined)) if last_rates else None
    mean = fmean(defined.values())
    return Score(protocol, split, len(part.images), len(found), mean, per_label, notes, last_rate, by_class)
