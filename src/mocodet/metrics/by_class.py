"""The table that `evaluate`, `train` and the report show: how good each class is, and at which threshold."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from mocodet.data.sheets import Sheet
from mocodet.data.text import read_text
from mocodet.metrics import voc

ALL = "(all)"
HEADINGS = {  # by column; those after the threshold are in percent
    "label": "class",
    "objects": "objects",
    "threshold": "threshold",
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "map50": "mAP50",
    "map50_95": "mAP50-95",
}
TABULATED = {"voc12": "map50", "coco": "map50_95"}  # the protocols whose AP is a column


def class_table(
    found: pd.DataFrame, boxes: pd.DataFrame, labels: Sequence[str], thresholds: Mapping[str, float] | None
) -> pd.DataFrame:
    """A row for each label, and a last one with the mean of those that have objects. Undefined is NaN.

    Args:
        found: Detections, as `read_detections` gives them.
        boxes: The true boxes, such as a data set's `truth`.
        labels: The classes to score.
        thresholds: The score above which a class's detections count for precision, recall and F1.
            With None, each class gets the one with the best F1 on these very detections.

    Example:
        class_table(read_detections("test.csv"), test.truth, test.labels, detector.thresholds)
    """
    from mocodet.metrics import coco  # slow to import

    rows, strict = [], coco.evaluate(found, boxes, labels)
    for label in labels:
        own, truth = found[found["label"] == label], boxes[boxes["label"] == label]
        scores, outcomes = own["score"].to_numpy(float), voc.match(own, truth)
        objects = int((~(truth["difficult"] | truth["ignore"])).sum())
        if thresholds is None:
            threshold = threshold_in_hindsight(scores, outcomes, objects)
        else:
            threshold = thresholds.get(label, math.nan)
        area = voc.average_precision(scores, outcomes, objects, "voc12")
        rates = rates_of(outcomes[scores > threshold], objects)
        rows.append((label, objects, threshold, *rates, area, strict[label]))
    table = pd.DataFrame(rows, columns=list(HEADINGS))
    means = table.loc[table["objects"] > 0, "precision":].mean()
    return pd.DataFrame([*rows, (ALL, table["objects"].sum(), math.nan, *means)], columns=list(HEADINGS))


def rates_of(outcomes: np.ndarray, objects: int) -> tuple[float, float, float]:
    """Precision, recall and F1 in percent, from the outcomes of the detections that are believed."""
    right, reported = int((outcomes == voc.TRUE).sum()), int((outcomes != voc.IGNORED).sum())
    precision = 100 * right / (reported or math.nan)
    if not objects:
        return precision, math.nan, math.nan
    return precision, 100 * right / objects, 200 * right / (reported + objects)


def threshold_in_hindsight(scores: np.ndarray, outcomes: np.ndarray, objects: int) -> float:
    """A short number above which these detections have their best F1. NaN if none of them is right."""
    hits, reported = voc.tally(scores, outcomes)
    if not hits.any():
        return math.nan
    falling = np.append(np.unique(scores[outcomes != voc.IGNORED])[::-1], -np.inf)
    best = np.argmax(hits / (reported + objects))
    last_in, first_out = falling[best : best + 2].tolist()
    just_below = ((math.ceil(last_in * 10**digits) - 1) / 10**digits for digits in range(2, 16))
    return next((own for own in just_below if first_out <= own < last_in), math.nextafter(last_in, -math.inf))


def as_text(table: pd.DataFrame) -> list[list[str]]:
    """The headings, and then each row's cells. A threshold is exact, so that it can be used as it stands."""

    def cell(value: float, form: str) -> str:
        return "-" if math.isnan(value) else format(value, form)

    rows = [
        [label, str(objects), cell(threshold, ""), *(cell(figure, ".1f") for figure in figures)]
        for label, objects, threshold, *figures in table.itertuples(index=False)
    ]
    return [list(HEADINGS.values()), *rows]


def read_class_table(path: Path) -> pd.DataFrame:
    """From a run's CSV file."""
    columns = list(HEADINGS)
    sheet = Sheet(path, read_text(path).splitlines(keepends=True), 1, ",", columns)
    rows = [
        (label, int(objects), *(float(cell or math.nan) for cell in figures))
        for _, (label, objects, *figures) in sheet.rows(columns)
    ]
    return pd.DataFrame(rows, columns=columns)
