"""One image on its way through a detector's stages."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from mocodet.core.grids import Grid
from mocodet.core.rows import Candidates, Detections
from mocodet.evolve.store import Block
from mocodet.features.working_size import Picture
from mocodet.learners.folds import UNSEEN


@dataclass
class ClassState:
    """One class's candidates, and what the stages so far have made of them."""

    candidates: Candidates
    grid: Grid
    # The baseline's own maps are there only for a detector that reads them.
    final_map: np.ndarray = field(default_factory=lambda: np.empty(0))
    parts: np.ndarray = field(default_factory=lambda: np.empty(0))

    def __post_init__(self) -> None:
        self.fold = np.full(len(self.candidates), UNSEEN)
        self.box, self.score = self.candidates.box, self.candidates.score
        self.calibrated = self.score  # the baseline's score as a logit
        self.start = self.score  # the logit that every iteration corrects
        self.part_changes = np.empty((len(self.candidates), 0))
        self.blocks = [Block("baseline", self.candidates.features)]  # f_I
        self.context: list[Block] = []  # the latest iteration's


@dataclass
class ImageState:
    picture: Picture
    classes: dict[str, ClassState] = field(default_factory=dict)
    detections: dict[str, Detections] = field(default_factory=dict)
    presence: np.ndarray = field(default_factory=lambda: np.empty((1, 0)))  # the image's score for each class

    @property
    def sizes(self) -> np.ndarray:
        """Height and width, as the one row of a table of images."""
        return np.array([self.picture.size])

    @property
    def boxes(self) -> np.ndarray:
        """All classes' candidates, in the picture's pixels."""
        return self.picture.placed(self.column("box"))

    def column(self, name: str) -> np.ndarray:
        """A column of all classes' candidates, for descriptors that they share; `split` undoes it."""
        return np.concatenate([getattr(state.candidates, name) for state in self.classes.values()])

    def split(self, rows: np.ndarray) -> list[np.ndarray]:
        return np.split(rows, np.cumsum([len(state.candidates) for state in self.classes.values()])[:-1])


class Stage(Protocol):
    def apply(self, scene: ImageState) -> None: ...
