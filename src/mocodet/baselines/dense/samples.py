"""What a head learns from: a view with its objects."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mocodet.baselines.dense.projection import Projection
from mocodet.core.rows import Truth

if TYPE_CHECKING:
    from mocodet.baselines.dense.views import View


class Sample(NamedTuple):
    cells: np.ndarray  # projected
    jpeg: np.ndarray
    boxes: np.ndarray  # in cells; they may reach beyond the view
    labels: np.ndarray  # as numbers
    counts: np.ndarray  # false for a box that is neither to be found nor background


def sample_of(view: View, projection: Projection, truths: Sequence[Truth], size: np.ndarray) -> Sample:
    """From each class's boxes in an image of this height and width."""
    truth = Truth.concatenate(truths)
    labels = np.repeat(np.arange(len(truths)), list(map(len, truths)))
    boxes = view.placed(truth.box / np.tile(size[::-1], 2))
    return Sample(projection(view.cells), view.jpeg, boxes, labels, truth.counts)
