"""Another detector's boxes as candidates, on the grid of a pyramid that it never had."""

import numpy as np
import pandas as pd

from mocodet.core.errors import InputError
from mocodet.core.grids import Grid
from mocodet.core.rows import Candidates, Detections

MAX_BOXES = 2000  # an image
PITCH = 2 ** (np.arange(50) / 10)  # of each level, in units of the finest
CELLS = 200  # along an image's longer side, on the finest level
CERTAINTY = 1e-7  # how near to 0 and 1 probabilities are told apart


def as_candidates(found: Detections, size: np.ndarray) -> tuple[Candidates, Grid]:
    """One class's boxes in an image of this height and width. Their scores are logits."""
    zoom, count = CELLS / size.max(), len(found)
    grid, sides = Grid(size * zoom, PITCH), (found.box[:, 2:] - found.box[:, :2]).clip(min=1)
    shape = np.log(sides / size[::-1]) @ [[1, 1], [1, -1]]  # area and aspect
    features = np.column_stack([found.score, shape, found.box / np.tile(size[::-1], 2)]).astype(np.float32)
    unturned = np.zeros(count, np.int8), np.zeros(count, bool)
    places = grid.locate(found.box * zoom)
    return Candidates(found.image, found.score, found.box, *unturned, *places, features), grid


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
