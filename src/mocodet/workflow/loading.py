"""Loading a shard's images."""

import logging
from collections.abc import Iterator, Sequence

import numpy as np

from mocodet.data.images import load_image

log = logging.getLogger(__name__)


def load_images(images: Sequence[tuple[str, bool]]) -> Iterator[np.ndarray]:
    """One at a time, logging the progress of whoever works on them."""
    for done, (path, upright) in enumerate(images, 1):
        yield load_image(path, upright)
        if done % 50 == 0:
            log.info("%d of %d images", done, len(images))
