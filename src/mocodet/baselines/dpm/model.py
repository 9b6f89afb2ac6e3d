"""A mixture of star models."""

from dataclasses import dataclass, replace

import numpy as np

from mocodet.core.boxes import mirror_shifts
from mocodet.features.channels import mirror
from mocodet.features.fhog import CHANNELS
from mocodet.features.pyramid import Sampling

BENCHMARK_THRESHOLD = -1.1


@dataclass(frozen=True)
class Component:
    """A rigid root filter and movable parts at twice its resolution. Filters are (y, x, channel)."""

    root: np.ndarray
    parts: np.ndarray  # (part, 6, 6, channel); there may be none
    anchors: np.ndarray  # (part, 2): y, x in the parts' cells, from the root's corner
    deformation: np.ndarray  # (part, 2, 2): for y and x, (q, l); a displacement e scores -q e^2 + l e
    bias: np.ndarray  # for a root in the first octave of root levels, and in any later one
    box_weights: np.ndarray  # (2 * (1 + parts) + 1, 4): from the filters' positions to the box's corners
    view: int  # a component and its mirror image show the same view
    mirrored: bool

    def mirror_image(self) -> Component:
        span = 2 * self.root.shape[1] - self.parts.shape[2]
        return replace(
            self,
            root=mirror(self.root),
            parts=mirror(self.parts),
            anchors=self.anchors * (1, -1) + (0, span),
            deformation=self.deformation * [[1, 1], [1, -1]],
            box_weights=mirror_shifts(mirror_offsets(self.box_weights.T).T),
            mirrored=not self.mirrored,
        )


def mirror_offsets(features: np.ndarray) -> np.ndarray:
    """Box prediction's features, an x and a y for each filter and then 1, as seen in a mirror."""
    return features * [*(features.shape[-1] // 2 * (-1, 1)), 1]


@dataclass(frozen=True)
class Model:
    """The detector of one class. Its components have the same number of parts."""

    label: str
    components: tuple[Component, ...]
    threshold: float  # keeps 95% of the training positives
    cell: int = 8
    interval: int = 10
    extra_octave: bool = False  # finds objects of half the size
    margin: int = 0  # cells of the root on each side of the object's box

    @property
    def n_parts(self) -> int:
        return len(self.components[0].parts)

    @property
    def sampling(self) -> Sampling:
        lbp = self.components[0].root.shape[2] > CHANNELS
        return Sampling(self.cell, self.interval, self.extra_octave, lbp, parts=self.n_parts > 0)

    def octave(self, scale: np.ndarray) -> np.ndarray:
        """Which of a component's two biases applies to a root on a level of this scale."""
        return (scale <= (1 if self.extra_octave else 0.5)).astype(np.int64)

    @property
    def root_sizes(self) -> np.ndarray:
        return np.array([component.root.shape[:2] for component in self.components])

    @property
    def padding(self) -> np.ndarray:
        """Rows and columns of padding on each side of a level."""
        return self.root_sizes.max(axis=0) + 1

    @property
    def benchmark_threshold(self) -> float:
        return min(BENCHMARK_THRESHOLD, self.threshold)
