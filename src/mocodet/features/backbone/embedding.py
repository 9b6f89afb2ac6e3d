"""One forward pass of an image: a map of whitened features for its boxes, and a vector for all of it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from PIL import Image

from mocodet.features.backbone.precision import choose_precision
from mocodet.features.backbone.weights import Weights

STRIDES = {"resnet": 32, "dinov2": 14}
GAIN = 24  # stored bytes are this many times a feature of unit variance
SAMPLED_IMAGES, SAMPLED_CELLS = 100, 300  # what the whitening is learned from; cells are of each image
CHECKED_IMAGES = 4  # on which 8 bits are compared with floating point


class Embedding(NamedTuple):
    cells: np.ndarray  # int8 (row, column, channel), spread evenly over the image
    whole: np.ndarray


@dataclass(frozen=True)
class Backbone:
    weights: Weights
    megapixels: float  # every image is resized to this
    mean: np.ndarray
    whitening: np.ndarray  # (the network's channel, ours)
    precision: str = "int8"  # see `Weights.network`; files that have none were made in 8 bits

    @classmethod
    def fit(
        cls,
        weights: Weights,
        megapixels: float,
        channels: int,
        images: Iterable[np.ndarray],
        rng: np.random.Generator,
    ) -> Backbone:
        """PCA, so that the features of any network are alike in number and in scale."""
        inputs = (network_input(weights, megapixels, image) for image in images)
        checked = list(islice(inputs, CHECKED_IMAGES))
        precision = choose_precision(weights, checked)
        maps = (_network(weights, precision)(image)[0] for image in chain(checked, inputs))
        sample = np.vstack([rng.choice(cells.reshape(-1, cells.shape[2]), SAMPLED_CELLS) for cells in maps])
        variances, axes = (x[..., : -channels - 1 : -1] for x in np.linalg.eigh(np.cov(sample.T)))
        whitening = axes / np.sqrt(variances.clip(min=1e-4 * variances[0] + 1e-12))
        return cls(weights, megapixels, sample.mean(axis=0), whitening.astype(np.float32), precision)

    def __call__(self, image: np.ndarray) -> Embedding:
        network = _network(self.weights, self.precision)
        cells, whole = network(network_input(self.weights, self.megapixels, image))
        white = ((cells - self.mean).reshape(-1, len(self.mean)) @ self.whitening).reshape(
            *cells.shape[:2], -1
        )
        vectors = whole.ravel(), white.mean(axis=(0, 1))
        return Embedding(
            np.rint(GAIN * white).clip(-127, 127).astype(np.int8),
            np.concatenate([vector / max(np.linalg.norm(vector), np.float32(1e-9)) for vector in vectors]),
        )


def network_input(weights: Weights, megapixels: float, image: np.ndarray) -> np.ndarray:
    """An image as the network takes it: resized to whole cells, normalised, and of shape (1, 3, H, W).

    Args:
        weights: The network.
        megapixels: The area to resize to.
        image: uint8 RGB (H, W, 3).

    Example:
        cells, whole = weights.network()(network_input(weights, 0.12, load_image("photo.jpg")))
    """
    stride, size = STRIDES[weights.family], np.array(image.shape[1::-1])
    cells = 1e6 * megapixels / stride**2
    width, height = stride * np.rint(size * np.sqrt(cells / size.prod())).clip(1, cells).astype(int)
    pixels = np.asarray(Image.fromarray(image).resize((width, height), Image.Resampling.BICUBIC))
    mean, std = (255 * np.array([weights.mean, weights.std])).astype(np.float32)
    return ((pixels - mean) / std).transpose(2, 0, 1)[None].copy()


@cache
def _network(weights: Weights, precision: str) -> Callable:
    return weights.network(precision)
