"""What a detector misses and what it makes up, at its thresholds and an overlap of 0.5."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mocodet.core.boxes import area, iou
from mocodet.core.overlaps import Placed, overlapping
from mocodet.core.rows import Detections, Found, Truth
from mocodet.metrics.by_class import rates_of
from mocodet.metrics.rows import outcomes
from mocodet.metrics.voc import FALSE, TRUE
from mocodet.report.faults import KINDS, kinds, nearest

OVERLAP = 0.5
FOUND, NO_CANDIDATE, REMOVED, LOW_SCORE = FATES = ["found", "no candidate", "removed", "low score"]
NONE = -1  # in place of a class's number
SMALLEST = 16  # pixels; the sizes of objects are binned in doublings from here


@dataclass(frozen=True)
class Mistakes:
    """Classes are numbered as in `labels`."""

    labels: list[str]
    objects: pd.DataFrame  # `label`, `side` in pixels, one of FATES, and the class that it was `reported` as
    false: pd.DataFrame  # believed detections that claim no object: `label`, and their `kind` of KINDS
    judged: pd.DataFrame  # all detections: `score`, `outcome`, and whether they are `believed`

    @classmethod
    def of(
        cls,
        found: Found,
        candidates: Mapping[str, Placed],
        truths: Mapping[str, Truth],
        thresholds: Mapping[str, float],
    ) -> Mistakes:
        """A class that the detector does not know needs no threshold."""
        targets = {label: truth[truth.counts] for label, truth in truths.items()}
        objects, false, judged, false_boxes = [], [], [], []
        for number, (label, wanted) in enumerate(targets.items()):
            own, outcome = found[label], outcomes(found[label], truths[label])
            believed = own.score > thresholds.get(label, np.inf)
            fate = _fates(wanted, candidates[label], own[outcome == TRUE], believed[outcome == TRUE])
            objects.append(pd.DataFrame({"label": number, "side": np.sqrt(area(wanted.box)), "fate": fate}))
            false_boxes.append(wrong := own[believed & (outcome == FALSE)])
            false.append(pd.DataFrame({"label": number, "kind": np.take(KINDS, kinds(wrong, label, truths))}))
            judged.append(pd.DataFrame({"score": own.score, "outcome": outcome, "believed": believed}))
        tables = (pd.concat(own, ignore_index=True) for own in (objects, false, judged))
        unpaired = cls(list(truths), *tables)
        return unpaired._paired(Detections.concatenate(false_boxes), Truth.concatenate(targets.values()))

    def _paired(self, false: Detections, objects: Truth) -> Mistakes:
        """By falling score, a false detection claims a missed object of another class that it lies on."""
        said, labelled = self.false["label"].to_numpy(), self.objects["label"].to_numpy()
        reported, free = np.where(self.objects["fate"] == FOUND, labelled, NONE), np.ones(len(false), bool)
        rows, columns, overlap = _matching(false, objects)
        order = np.lexsort((-overlap, -false.score[rows]))
        for row, column in zip(rows[order], columns[order], strict=True):
            if free[row] and reported[column] == NONE and said[row] != labelled[column]:
                free[row], reported[column] = False, said[row]
        return Mistakes(self.labels, self.objects.assign(reported=reported), self.false[free], self.judged)

    @property
    def found(self) -> int:
        return int((self.objects["fate"] == FOUND).sum())

    @property
    def confused(self) -> pd.DataFrame:
        """The objects that were taken for another class."""
        return self.objects[(self.objects["fate"] != FOUND) & (self.objects["reported"] != NONE)]

    @property
    def wrong(self) -> int:
        """How many believed detections are false."""
        return len(self.false) + len(self.confused)

    def confusion(self) -> np.ndarray:
        """Counts by labelled and reported class. The last row and column stand for none."""
        counts = np.zeros((len(self.labels) + 1,) * 2, int)
        np.add.at(counts, (self.objects["label"].to_numpy(), self.objects["reported"].to_numpy()), 1)
        np.add.at(counts[NONE], self.false["label"].to_numpy(), 1)
        return counts

    def confusions(self) -> list[tuple[str, str, int]]:
        """Labelled class, reported class and count, the most frequent first."""
        counts = (
            self.confused.groupby(["label", "reported"]).size().sort_values(ascending=False, kind="stable")
        )
        return [(self.labels[a], self.labels[b], n) for a, b, n in counts.reset_index().to_numpy().tolist()]

    def by_size(self) -> list[tuple[str, list[int]]]:
        """Each range of sizes that has objects, with its count of each of FATES."""
        doublings = np.log2(self.objects["side"].clip(lower=SMALLEST / 2) / SMALLEST) // 1
        return [
            (f"under {SMALLEST}" if k < 0 else f"{SMALLEST << k} to {2 * SMALLEST << k}", counts)
            for k, counts in self._fates_by(doublings.astype(int))
        ]

    def by_class(self) -> list[tuple[str, list[int]]]:
        return [(self.labels[k], counts) for k, counts in self._fates_by(self.objects["label"])]

    def rates(self, threshold: float | None) -> tuple[float, float, float, int]:
        """Precision, recall, F1 and false detections of all classes pooled. None is each class's own."""
        passing = self.judged["believed"] if threshold is None else self.judged["score"] > threshold
        outcome = self.judged["outcome"][passing].to_numpy()
        return *rates_of(outcome, len(self.objects)), int((outcome == FALSE).sum())

    def _fates_by(self, groups: pd.Series) -> list[tuple[int, list[int]]]:
        counts = pd.crosstab(groups, self.objects["fate"]).reindex(columns=FATES, fill_value=0)
        return list(zip(counts.index.tolist(), counts.to_numpy().tolist(), strict=True))


def _fates(objects: Truth, candidates: Placed, hits: Detections, believed: np.ndarray) -> np.ndarray:
    """How far each object got, as one of FATES. `hits` are the true detections, at any score."""
    fate = np.full(len(objects), NO_CANDIDATE, object)
    fate[_matching(candidates, objects)[1]] = REMOVED
    fate[nearest(hits, objects)[1]] = np.where(believed, FOUND, LOW_SCORE)
    return fate


def _matching(boxes: Placed, objects: Truth) -> tuple[np.ndarray, ...]:
    """The pairs of rows that overlap enough, and by how much."""
    rows, columns = overlapping(boxes, objects)
    overlap = iou(boxes.box[rows], objects.box[columns])
    return tuple(own[overlap >= OVERLAP] for own in (rows, columns, overlap))
