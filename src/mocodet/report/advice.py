"""The commonest cause of a detector's mistakes. `advice.html` has the step that it calls for."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from mocodet.report.faults import KINDS
from mocodet.report.mistakes import FOUND, NO_CANDIDATE, NONE, Mistakes

SMALL = 32  # pixels
NAMED = 3  # classes


class Cause(NamedTuple):
    name: str
    mistakes: int
    total: int  # misses and false detections; an object that is taken for another class is both
    labels: list[str]  # the classes that it affects most


def main_cause(mistakes: Mistakes, trained: Collection[str]) -> Cause | None:
    """None if there is no mistake. `trained` are the classes that the detector knows."""
    missed = mistakes.objects[mistakes.objects["fate"] != FOUND]
    untrained = ~np.isin(mistakes.labels, list(trained))[missed["label"]]
    # Size is to blame only if small objects lack a candidate far more often than others do.
    small, unseen = mistakes.objects["side"] < SMALL, mistakes.objects["fate"] == NO_CANDIDATE
    too_small = (small & unseen)[missed.index] & (unseen[small].mean() > 2 * unseen[~small].mean())
    causes = np.select(
        [untrained, missed["reported"] != NONE, too_small], ["untrained", "confused", "small"], missed["fate"]
    )
    misses = missed.assign(cause=causes)
    false = mistakes.false.assign(
        cause=np.where(mistakes.false["kind"] == KINDS[0], "misplaced", "background")
    )
    every = pd.concat([misses, misses[misses["reported"] != NONE], false])
    if every.empty:
        return None
    name = _by_frequency(every["cause"])[0]
    classes = every["label"][every["cause"] == name]
    return Cause(name, len(classes), len(every), [mistakes.labels[k] for k in _by_frequency(classes)[:NAMED]])


def _by_frequency(values: pd.Series) -> list:
    return values.value_counts(sort=False).sort_values(ascending=False, kind="stable").index.tolist()
