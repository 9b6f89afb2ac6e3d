"""Choosing how much of a network may run in 8-bit integers, by comparing it with itself in floating point."""

import logging
from collections.abc import Sequence

import numpy as np

from mocodet.features.backbone.weights import Weights

# On photographs, dinov2-small in 8 bits has a cosine of 0.98 or more, and dinov2-base one of 0.3.
LEAST_COSINE = 0.97

log = logging.getLogger(__name__)


def choose_precision(weights: Weights, inputs: Sequence[np.ndarray]) -> str:
    """The fastest precision of `Weights.network` whose outputs agree with the exact ones on all inputs.

    Args:
        weights: The network.
        inputs: A few normalised images, each (1, 3, H, W).

    Example:
        choose_precision(Weights.find("facebook/dinov2-base"), inputs)  # "mixed"
    """
    if weights.family == "resnet":
        return "float"
    exact = _outputs(weights, "float", inputs)
    for precision in ("int8", "mixed"):
        cosine = np.min(list(map(mean_cosine, _outputs(weights, precision, inputs), exact, strict=True)))
        log.info("%s in %s has a cosine of %.3f to floating point", weights.source, precision, cosine)
        if cosine >= LEAST_COSINE:
            return precision
    return "float"


def mean_cosine(first: np.ndarray, second: np.ndarray) -> float:
    """The mean cosine between the vectors along the last axis of two arrays."""
    lengths = np.linalg.norm(first, axis=-1) * np.linalg.norm(second, axis=-1)
    return float(np.mean(np.vecdot(first, second) / lengths))


def _outputs(weights: Weights, precision: str, inputs: Sequence[np.ndarray]) -> list[np.ndarray]:
    network = weights.network(precision)
    return [output for image in inputs for output in network(image)]
