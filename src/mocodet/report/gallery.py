"""Choosing the examples that a report shows.

Detectors are compared where each reports as many detections of a class as it has objects.
"""

from collections.abc import Iterator, Mapping
from itertools import chain, islice, zip_longest
from typing import NamedTuple

import numpy as np

from mocodet.core.boxes import area
from mocodet.core.rows import Detections, Found, Truth
from mocodet.metrics.rows import outcomes, targets
from mocodet.metrics.voc import FALSE, TRUE
from mocodet.report.faults import KINDS, kinds, nearest

SHOWN = 6
SAME = 0.3  # the IoU at which two false detections are the same mistake


class Case(NamedTuple):
    label: str
    image: int
    box: np.ndarray
    probability: float | None
    right: bool | None  # None for an object that was missed


Shelf = tuple[int, list[Case]]  # how many there are, and the first of them


def gallery(before: Found, after: Found, truths: Mapping[str, Truth], protocol: str) -> dict[str, Shelf]:
    """By title. The classes take turns, each with its most confident cases first."""
    shelves: dict[str, list[list[Case]]] = {}
    for label in after:
        for title, cases in _cases(label, before[label], after[label], truths, protocol):
            shelves.setdefault(title, []).append(cases)
    shown = {}
    for number, (title, own) in enumerate(shelves.items()):
        first = number * SHOWN % len(own)  # so that all classes get a turn
        turns = chain(*zip_longest(*own[first:], *own[:first]))
        shown[title] = sum(map(len, own)), list(islice(filter(None, turns), SHOWN))
    return shown


def _cases(
    label: str, before: Detections, after: Detections, truths: Mapping[str, Truth], protocol: str
) -> Iterator[tuple[str, list[Case]]]:
    def cases(found: Detections, right: bool, scored: bool = True) -> list[Case]:
        rows = zip(found.image.tolist(), found.box, found.score.tolist(), strict=True)
        return [Case(label, image, box, score if scored else None, right) for image, box, score in rows]

    wanted = targets(truths[label], protocol)
    (old_hits, old_false), (hits, false) = (
        _reported(own, truths[label], protocol) for own in (before, after)
    )
    old_found, found = nearest(old_hits, wanted)[1], nearest(hits, wanted)[1]
    yield "Fixed: objects that the baseline missed", cases(hits[~np.isin(found, old_found)], True)
    yield "Fixed: the baseline's false positives, now gone", cases(_absent(old_false, false), False, False)
    yield (
        "Broken: objects that only the baseline found",
        cases(old_hits[~np.isin(old_found, found)], True, False),
    )
    yield "Broken: new false positives", cases(_absent(false, old_false), False)
    kind = kinds(false, label, truths)
    for number, name in enumerate(KINDS):
        yield f"Worst false positives: {name}", cases(false[kind == number], False)
    missed = wanted[~np.isin(np.arange(len(wanted)), found)]
    missed = missed[np.argsort(-area(missed.box))]
    yield (
        "Misses, largest first",
        [Case(label, *own, None, None) for own in zip(missed.image, missed.box, strict=True)],
    )


def _reported(found: Detections, truth: Truth, protocol: str) -> tuple[Detections, Detections]:
    """The true and the false ones, best first."""
    outcome, order = outcomes(found, truth, protocol), np.argsort(-found.score, kind="stable")
    order = order[np.isin(outcome[order], (TRUE, FALSE))][: len(targets(truth, protocol))]
    return found[order[outcome[order] == TRUE]], found[order[outcome[order] == FALSE]]


def _absent(found: Detections, others: Detections) -> Detections:
    return found[nearest(found, Truth(others.image, others.box, *np.zeros((2, len(others)), bool)))[0] < SAME]
