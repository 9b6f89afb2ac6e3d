"""Rescoring a file of detections, on several cores."""

from pathlib import Path

import joblib
import pandas as pd

from mocodet.baselines.external.tables import apparent_sizes, are_probabilities, as_logits, check_crowding
from mocodet.core.errors import InputError
from mocodet.core.threads import one_thread
from mocodet.data.dataset import Dataset
from mocodet.data.images import load_image
from mocodet.rescore.rescorer import Rescorer

IMAGES_PER_TASK = 100


def rescored(
    model: Path, found: pd.DataFrame, source: Path, dataset: Dataset | None, cores: int
) -> pd.Series:
    """New scores for those rows whose class gains. `found` has the model's labels and the images' names."""
    rescorer = Rescorer.open(model)
    variant = rescorer.variants[dataset is not None]
    found = found[found["label"].isin(variant.labels)]
    if rescorer.probabilities and not are_probabilities(found["score"]):
        raise InputError(
            f"{source}: has scores outside 0 to 1, unlike the detections that {model} was fitted to"
        )
    check_crowding(found, source)
    found = found.assign(score=as_logits(found["score"], rescorer.probabilities))
    changing = found["label"].isin(variant.gaining)
    names = found["image"][changing].unique()
    # Workers may be left from an earlier call in another folder.
    files = (
        None if dataset is None else dataset.images.set_index("image").assign(root=dataset.root.absolute())
    )
    parts = (names[first : first + IMAGES_PER_TASK] for first in range(0, len(names), IMAGES_PER_TASK))
    tasks = [
        joblib.delayed(_rescore)(
            model.absolute(), found[found["image"].isin(part)], None if files is None else files.loc[part]
        )
        for part in parts
    ]
    scores = pd.concat([found["score"][:0], *joblib.Parallel(max(min(cores, len(tasks)), 1))(tasks)])
    return scores[found.index[changing]]


def _rescore(model: Path, found: pd.DataFrame, files: pd.DataFrame | None) -> pd.Series:
    variant, sizes, scores = Rescorer.open(model).variants[files is not None], apparent_sizes(found), []
    with one_thread():
        for name, rows in found.groupby("image"):
            file = None if files is None else files.loc[name]
            pixels = None if file is None else load_image(file.root / file.path, file.upright)
            height, width = sizes.loc[name] if pixels is None else pixels.shape[:2]
            scores.append(pd.Series(variant.probabilities(rows, pixels, (height, width)), rows.index))
    return pd.concat(scores)
