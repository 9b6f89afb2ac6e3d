"""AP of several detectors on the same images, with the noise from resampling those images."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from mocodet.core.rows import Detections, Truth
from mocodet.metrics.rows import figures

MEAN = "(mean)"
RESAMPLES = 200


def compare(
    variants: Mapping[str, Mapping[str, Detections]],
    truths: Mapping[str, Truth],
    tested: np.ndarray,
    protocol: str,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """A row for each variant and class, and for their mean: `ap`, its standard error `noise`, and the `gain`
    over the first variant with its 95% interval `low` to `high`. All variants see the same resamples."""
    weights = np.tile(tested.astype(int), (1 + RESAMPLES, 1))
    weights[1:, tested] = rng.multinomial(tested.sum(), np.full(tested.sum(), 1 / tested.sum()), RESAMPLES)
    rows, reference = [], None
    for variant, found in variants.items():
        aps = pd.DataFrame(
            {label: figures(found[label], truth, weights, protocol) for label, truth in truths.items()}
        )
        aps[MEAN] = aps.mean(axis=1)
        reference = aps if reference is None else reference
        gains = aps - reference
        columns = {
            "ap": aps.iloc[0],
            "noise": aps[1:].std(),
            "gain": gains.iloc[0],
            "low": gains[1:].quantile(0.025),
            "high": gains[1:].quantile(0.975),
        }
        rows.append(pd.DataFrame(columns).rename_axis("label").reset_index().assign(variant=variant))
    return pd.concat(rows, ignore_index=True)[["variant", "label", *columns]]
