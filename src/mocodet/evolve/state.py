"""One class's candidates in one image, on their way through a detector."""

from dataclasses import dataclass, field

import numpy as np

from mocodet.core.grids import Grid
from mocodet.core.rows import Candidates
from mocodet.evolve.store import Block
from mocodet.learners.folds import UNSEEN


@dataclass
class ClassState:
    """What the stages so far have made of the candidates. Arrays have a row for each of them."""

    candidates: Candidates
    grid: Grid
    maps: dict[str, np.ndarray] = field(default_factory=dict)  # those of the baseline's that a stage reads

    def __post_init__(self) -> None:
        self.fold = np.full(len(self.candidates), UNSEEN)
        self.box, self.score = self.candidates.box, self.candidates.score
        self.calibrated = self.score  # the baseline's score as a logit
        self.start = self.score  # the logit that every iteration corrects
        self.hidden = np.zeros(len(self.candidates), bool)  # in training, what the baseline has memorised
        self.part_changes = np.empty((len(self.candidates), 0))
        self.blocks = [Block("baseline", self.candidates.features)]  # f_I
        self.context: list[Block] = []  # the latest iteration's

    def features(self, *names: str) -> list[np.ndarray]:
        """Those of the named blocks of f_I that it has."""
        return [block.stored for name in names for block in self.blocks if block.name == name]
