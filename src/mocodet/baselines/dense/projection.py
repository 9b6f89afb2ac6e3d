"""The backbone's features on their principal axes, which makes them fewer and quicker to learn from."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from mocodet.features.backbone.embedding import GAIN

SAMPLED_CELLS = 100  # of each image


@dataclass(frozen=True)
class Projection:
    mean: np.ndarray
    whitening: np.ndarray  # (the backbone's channel, ours); each of ours gets a deviation of GAIN
    scale: np.ndarray  # from those to a head's input, in which the main axes keep part of their lead

    @classmethod
    def fit(cls, maps: Iterable[np.ndarray], channels: int, rng: np.random.Generator) -> Projection:
        sample = np.vstack([rng.choice(cells.reshape(-1, cells.shape[2]), SAMPLED_CELLS) for cells in maps])
        covariance = np.cov(sample.T)
        deviation = np.sqrt(covariance.diagonal() + 1)
        variances, axes = np.linalg.eigh(covariance / np.outer(deviation, deviation))
        spread, axes = np.sqrt(variances[::-1][:channels].clip(min=0.01)), axes[:, ::-1][:, :channels]
        parts = (
            sample.mean(axis=0),
            GAIN * axes / spread / deviation[:, None],
            np.sqrt(spread / spread.mean()) / GAIN,
        )
        return cls(*(part.astype(np.float32) for part in parts))

    def __call__(self, cells: np.ndarray) -> np.ndarray:
        """Whitened, as int8."""
        white = (
            cells.reshape(-1, len(self.mean)).astype(np.float32) @ self.whitening - self.mean @ self.whitening
        )
        return np.rint(white).clip(-127, 127).astype(np.int8).reshape(*cells.shape[:2], -1)
