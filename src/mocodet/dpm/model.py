"""A mixture of star models."""

from dataclasses import dataclass

import numpy as np

BENCHMARK_THRESHOLD = -1.1


@dataclass(frozen=True)
class Component:
    """A rigid root filter and movable parts at twice its resolution. Filters are (rows, columns, 32)."""

    root: np.ndarray
    parts: np.ndarray  # (part, 6, 6, 32); there may be none
    anchors: np.ndarray  # (part, 2): y, x in the parts' cells, from the root's corner
    deformation: np.ndarray  # (part, 2, 2): for y and x, (q, l); a displacement e scores -q e^2 + l e
    bias: np.ndarray  # for a root in the first octave of root levels, and in any later one
    box_weights: np.ndarray  # (2 * (1 + parts) + 1, 4): from the filters' positions to the box's corners
    view: int  # a component and its mirror image show the same view
    mirrored: bool


@dataclass(frozen=True)
class Model:
    """The detector of one class. Its components have the same number of parts."""

    label: str
    components: tuple[Component, ...]
    threshold: float  # keeps 95% of the training positives
    cell: int = 8
    interval: int = 10
    extra_octave: bool = False  # finds objects of half the size

    @property
    def n_parts(self) -> int:
        return len(self.components[0].parts)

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
