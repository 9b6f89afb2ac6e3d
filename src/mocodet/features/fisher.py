"""Fisher vectors of dense gradient and colour patches, for a box or a whole image.

Each patch is assigned to its nearest word. A region is described by the mean and the spread of its
patches about each word, after a signed square root and L2 normalisation.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from pydantic import Field, PositiveInt

from mocodet.core.kernels import kernel
from mocodet.features.fhog import ORIENTATIONS, gradients, histograms
from mocodet.features.resize import planar, resize
from mocodet.settings import Settings

WORKING_SIZE = 500  # the longer side of the finest scale
SCALES = 5  # half an octave apart
GRADIENT_DIMENSIONS, COLOUR_DIMENSIONS = 32, 12
TRAINING_PATCHES = 60_000
PIECE = 2000  # regions that are encoded at once, which bounds the memory for a crowd
GAIN = 24  # stored bytes are this many times the entries of a vector whose mean square is 1
SCENE_REGIONS = np.array([[0, 0, 1, 1], [0, 0, 1, 1 / 3], [0, 1 / 3, 1, 2 / 3], [0, 2 / 3, 1, 1]])

_OPPONENT = np.array([[1 / 3, 1 / 3, 1 / 3], [1, -1, 0], [1 / 2, 1 / 2, -1]], np.float32) / 255


class CodebookSettings(Settings):
    gradient_words: int = Field(default=64, ge=1, le=1024)
    colour_words: int = Field(default=32, ge=1, le=1024)
    images: PositiveInt = 200


class Patches(NamedTuple):
    values: np.ndarray
    centres: np.ndarray  # x, y as shares of the image's size


def dense_patches(image: np.ndarray) -> tuple[Patches, ...]:
    """RootSIFT-like patches of 4 x 4 cells, and the colours of 3 x 3 cells, at every scale."""
    zoom = WORKING_SIZE / max(image.shape[:2])
    size = max(round(image.shape[1] * zoom), 64), max(round(image.shape[0] * zoom), 64)
    scaled = planar(np.asarray(Image.fromarray(image).resize(size, Image.Resampling.BILINEAR)))
    edges, colours = [], []
    for _ in range(SCALES):
        signed = histograms(*gradients(scaled), 4, ORIENTATIONS).transpose(0, 2, 1)
        roots, centres = _windows(np.sqrt(signed[..., ::2] + signed[..., 1::2]), 4)
        roots /= np.sqrt(np.einsum("nd,nd->n", roots, roots) + 400)[:, None]  # flat patches stay short
        edges.append(Patches(roots, centres))
        cells = resize(scaled, max(1 / 6, 3 / min(scaled.shape[1:]))).transpose(1, 2, 0).astype(np.float32)
        colours.append(Patches(*_windows(cells @ _OPPONENT.T, 3)))
        scaled = resize(scaled, 2**-0.5)
    return tuple(Patches(*map(np.concatenate, zip(*kind, strict=True))) for kind in (edges, colours))


def _windows(cells: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    rows, cols, depth = cells.shape
    lines = np.ascontiguousarray(cells).reshape(rows, -1)
    windows = sliding_window_view(lines, (side, side * depth))[:, ::depth]
    y, x = np.indices(windows.shape[:2], np.float32).reshape(2, -1) + side / 2
    return windows.copy().reshape(len(x), -1), np.column_stack([x / cols, y / rows])


@dataclass(frozen=True)
class Vocabulary:
    projection: np.ndarray
    words: np.ndarray
    spread: np.ndarray  # of each word's patches, in each dimension
    prior: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray, dimensions: int, words: int, seed: int) -> Vocabulary:
        from sklearn.cluster import KMeans  # detection does without its second of start-up

        projection = np.linalg.eigh(np.cov(values.T))[1][:, : -dimensions - 1 : -1].astype(np.float32)
        points = values @ projection
        clusters = KMeans(words, n_init=1, max_iter=30, random_state=seed).fit(points)
        counts = np.bincount(clusters.labels_, minlength=words)[:, None] + 1
        squares = np.tile(points.var(axis=0) + 1e-8, (words, 1))  # one patch's worth of prior
        np.add.at(squares, clusters.labels_, (points - clusters.cluster_centers_[clusters.labels_]) ** 2)
        spread, prior = np.sqrt(squares / counts), counts[:, 0] / counts.sum()
        return cls(projection, clusters.cluster_centers_, spread.astype(np.float32), prior.astype(np.float32))

    def encode(self, patches: Patches, regions: np.ndarray) -> np.ndarray:
        points = patches.values @ self.projection
        distances = points @ (-2 * self.words.T)
        distances += np.square(self.words).sum(axis=1)
        nearest, pieces = distances.argmin(axis=1), np.split(regions, range(PIECE, len(regions), PIECE))
        return np.vstack([self._vectors(points, nearest, patches.centres, piece) for piece in pieces])

    def _vectors(
        self, points: np.ndarray, nearest: np.ndarray, centres: np.ndarray, regions: np.ndarray
    ) -> np.ndarray:
        sums = _pool(points, nearest, self.words, 1 / self.spread, centres, regions)
        sums /= np.sqrt(self.prior)[:, None]
        sums = sums.reshape(len(regions), 2 * self.words.size)
        sizes = np.abs(sums)
        sizes *= GAIN**2 / np.maximum(sizes.mean(axis=1, keepdims=True), 1e-12)
        return np.copysign(np.rint(np.minimum(np.sqrt(sizes), 127)), sums).astype(np.int8)


@dataclass(frozen=True)
class Codebook:
    vocabularies: tuple[Vocabulary, ...]  # for gradients and for colour

    @classmethod
    def fit(
        cls, images: Iterable[np.ndarray], count: int, settings: CodebookSettings, rng: np.random.Generator
    ) -> Codebook:
        samples = [
            [rng.choice(kind.values, -(-TRAINING_PATCHES // count)) for kind in dense_patches(image)]
            for image in images
        ]
        sizes = (GRADIENT_DIMENSIONS, settings.gradient_words), (COLOUR_DIMENSIONS, settings.colour_words)
        return cls(
            tuple(
                Vocabulary.fit(np.concatenate(values), *size, seed=int(rng.integers(2**31)))
                for values, size in zip(zip(*samples, strict=True), sizes, strict=True)
            )
        )

    def encode(self, image: np.ndarray, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The image's vector, from all of it and three bands, and a row for each box."""
        regions = np.vstack([SCENE_REGIONS, boxes / np.tile(image.shape[1::-1], 2)]).astype(np.float32)
        kinds = zip(self.vocabularies, dense_patches(image), strict=True)
        rows = np.hstack([vocabulary.encode(patches, regions) for vocabulary, patches in kinds])
        return rows[: len(SCENE_REGIONS)].ravel(), rows[len(SCENE_REGIONS) :]


@kernel()
def _pool(
    points: np.ndarray,
    nearest: np.ndarray,
    words: np.ndarray,
    gain: np.ndarray,
    centres: np.ndarray,
    regions: np.ndarray,
) -> np.ndarray:
    """(region, word, statistic): the sums of two moments over the patches centred in each region."""
    count, dimensions = words.shape
    out = np.zeros((len(regions), count, 2 * dimensions), np.float32)
    for word in range(count):
        members = np.flatnonzero(nearest == word)
        members = members[np.argsort(centres[members, 1])]
        xs, ys = centres[members, 0], centres[members, 1]
        moments = np.empty((len(members), 2 * dimensions), np.float32)
        for m, patch in enumerate(members):
            for d in range(dimensions):
                z = (points[patch, d] - words[word, d]) * gain[word, d]
                moments[m, d], moments[m, dimensions + d] = z, (z * z - 1) * 0.5**0.5
        for r, (x0, y0, x1, y1) in enumerate(regions):
            total = out[r, word]
            for m in range(np.searchsorted(ys, y0), np.searchsorted(ys, y1)):
                if x0 <= xs[m] < x1:
                    for d in range(2 * dimensions):
                        total[d] += moments[m, d]
    return out
