"""Signs in the labels that a DPM will do badly. They are rules of thumb."""

import numpy as np

from mocodet.core.boxes import CORNERS
from mocodet.data.dataset import Dataset

SHAPELESS = 1.7  # the ratio between the quartiles of a class's aspects
FILLING = 1 / 3  # of the image, for the upper quartile of the objects
MANY_CLASSES = 10


def warning_signs(training: Dataset) -> list[str]:
    """Each as a clause."""
    objects = training.objects.merge(training.images, on="image")
    xmin, ymin, xmax, ymax = (objects[corner] for corner in CORNERS)
    aspects = np.log((xmax - xmin) / (ymax - ymin)).groupby(objects["label"])
    spread = np.exp(aspects.quantile(0.75) - aspects.quantile(0.25))
    shares = (xmax - xmin) * (ymax - ymin) / (objects["width"] * objects["height"])
    signs = {
        "the boxes of a class differ much in shape": spread.median() > SHAPELESS,
        "many objects fill much of their image": shares.quantile(0.75) > FILLING,
        f"it learns each of the {len(spread)} classes separately": len(spread) >= MANY_CLASSES,
    }
    return [reason for reason, shows in signs.items() if shows]
