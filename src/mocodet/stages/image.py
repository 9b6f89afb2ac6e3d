"""One image on its way through a detector's stages."""

from dataclasses import dataclass, field

import numpy as np

from mocodet.core.rows import Detections
from mocodet.evolve.state import ClassState
from mocodet.features.working_size import Picture


@dataclass
class ImageState:
    picture: Picture
    classes: dict[str, ClassState] = field(default_factory=dict)
    detections: dict[str, Detections] = field(default_factory=dict)  # from suppression on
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
        counts = [len(state.candidates) for state in self.classes.values()]
        return np.split(rows, np.cumsum(counts)[:-1])
