"""`mocodet rescore fit`: the workflow on another detector's boxes, once with the images and once without."""

import json
from contextlib import chdir
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from mocodet.baselines.external.tables import are_probabilities, as_logits, check_crowding
from mocodet.chain import Chain
from mocodet.core.errors import InputError
from mocodet.core.files import write_text
from mocodet.data.dataset import Dataset
from mocodet.jobs.annotations import read_truths
from mocodet.jobs.cache import CACHE
from mocodet.learners.folds import generator
from mocodet.report.comparison import MEAN, compare
from mocodet.rescore.rescorer import VARIANTS, Rescorer, Variant
from mocodet.workflow.delivery.conclusion import Conclusion
from mocodet.workflow.launch import launch
from mocodet.workflow.saved import save_run

MIN_IMAGES = 20
PROTOCOL = "voc12"  # the area under the curve is steadier than 11 points of it

# The detector has done its own suppression, and its boxes stay as they are.
SETTINGS: dict[str, Any] = {
    "working_size": {"megapixels": 1},
    "evolution": {"max_iterations": 1},
    "refinement": {"enabled": False},
    "suppression": {"overlap": 1, "voting": None},
}
WITHOUT_IMAGES: dict[str, Any] = {"descriptors": [], "appearance": {"enabled": False}}


def fit_rescorer(
    dataset: Dataset,
    found: pd.DataFrame,
    names: dict[str, str],
    source: Path,
    learned: dict[str, Any],
    cores: int,
) -> tuple[Rescorer, dict[bool, pd.DataFrame]]:
    """The model and, with images and without, each class's out-of-fold gain. `found` is aligned."""
    truth = dataset.objects[dataset.objects["image"].isin(found["image"])]
    found = found[found["label"].isin(truth["label"])]
    if found["image"].nunique() < MIN_IMAGES:
        raise InputError(f"{source}: fitting needs detections in at least {MIN_IMAGES} labelled images")
    check_crowding(found, source)
    probabilities = are_probabilities(found["score"])
    found = found.assign(score=as_logits(found["score"], probabilities)).sort_values(
        "score", ascending=False, kind="stable"
    )
    data = {"folder": str(dataset.root.resolve()), "format": dataset.format, "protocol": PROTOCOL}
    labels = sorted(found["label"].unique())
    shared = SETTINGS | {"data": data, "classes": labels}

    with TemporaryDirectory(prefix="mocodet-") as folder, chdir(folder):
        write_text("found.json", json.dumps(found.to_dict("list")))
        for with_images, name in VARIANTS.items():
            own = {"learned": learned} if with_images else WITHOUT_IMAGES
            save_run(name, shared | own | {"detections": {"file": "found.json", "with_images": with_images}})
        files = {key: Path(CACHE, "conclusions", f"{name}.json") for key, name in VARIANTS.items()}
        _launch(list(files.values()), cores)
        variants, gains = {}, {}
        for key in VARIANTS:
            done = Conclusion(files[key])
            gaining, gains[key] = _judged(done)
            variants[key] = Variant(Chain.open(done.ending.detector), gaining)
    return Rescorer(names, probabilities, variants), gains


def _launch(targets: list[Path], cores: int) -> None:
    """The log lies outside the temporary folder, and stays only if the message of a failure names it."""
    with NamedTemporaryFile(prefix="mocodet-", suffix=".log", delete=False) as file:
        log = Path(file.name)
    try:
        launch(targets, cores, log)
    except InputError, KeyboardInterrupt:
        log.unlink()
        raise
    log.unlink()


def _judged(done: Conclusion) -> tuple[list[str], pd.DataFrame]:
    """The classes that gain, and the gains when only those are changed."""
    before, after = done.steps["baseline"].detections, done.last.detections
    truths, every = (
        read_truths(done.plan.inputs.training_boxes, before),
        np.ones(len(done.images), bool),
    )

    def gains(found: dict) -> pd.DataFrame:
        rows = compare(
            {"before": before, "after": found}, truths, every, PROTOCOL, generator(0, "resampling")
        )
        return rows[rows["variant"] == "after"].set_index("label")

    # A gain within its standard error counts only if the classes as a whole gain more than theirs.
    each = gains(after)
    clear = each["gain"] > (each["high"] - each["low"]) / 4
    each = each.drop(MEAN)
    gaining = each.index[clear[each.index] | (clear[MEAN] & (each["gain"] > 0))].tolist()
    mean = gains(before | {label: after[label] for label in gaining}).loc[[MEAN]]
    return gaining, pd.concat([each, mean]).assign(changed=lambda rows: rows.index.isin(gaining))
