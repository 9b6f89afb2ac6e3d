"""Seeded boxes and detections."""

import numpy as np
import pandas as pd

from mocodet.core.boxes import CORNERS


def scene(seed):
    """Detections near crowded boxes. Whole-number corners make overlaps tie, and hit 0.5 exactly."""
    rng = np.random.default_rng(seed)
    corner = rng.integers(0, 8, (40, 2))
    boxes = pd.DataFrame(np.hstack([corner, corner + rng.integers(3, 9, (40, 2))]), columns=CORNERS).assign(
        image=rng.choice(list("abcdef"), 40),
        label=rng.choice(["cat", "dog"], 40),
        difficult=rng.random(40) < 0.2,
        ignore=False,
    )
    found = boxes.sample(120, replace=True, random_state=rng, ignore_index=True)[["image", "label", *CORNERS]]
    found[CORNERS] += rng.integers(-1, 2, (120, 4))
    found.loc[:9, "image"] = "empty"
    return found.assign(score=rng.random(120)), boxes
