"""Another detector's table of boxes: its kind of scores, its images' sizes, and its limits."""

import numpy as np
import pandas as pd

from mocodet.core.errors import InputError

MAX_BOXES = 2000  # an image
CERTAINTY = 1e-7  # how near to 0 and 1 probabilities are told apart


def are_probabilities(scores: pd.Series) -> bool:
    return bool(scores.between(0, 1).all())


def as_logits(scores: pd.Series, probabilities: bool) -> pd.Series:
    if not probabilities:
        return scores
    bounded = scores.clip(CERTAINTY, 1 - CERTAINTY)
    return np.log(bounded / (1 - bounded))


def apparent_sizes(found: pd.DataFrame) -> pd.DataFrame:
    """Without its file, an image is taken to end where its boxes do."""
    return np.ceil(found.groupby("image")[["ymax", "xmax"]].max()).clip(lower=1).astype(int)


def check_crowding(found: pd.DataFrame, source: object) -> None:
    counts = found["image"].value_counts()
    if counts.max() > MAX_BOXES:
        raise InputError(
            f"{source}: {counts.idxmax()} has more than {MAX_BOXES} boxes; raise the detector's threshold"
        )
