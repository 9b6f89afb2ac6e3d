"""A run's images, labels and models, checked and saved as files that are named by their content.

Each job reads only the tables that it needs. An edited annotation thus changes the training labels or the
test labels, and nothing that is learned reads the latter.
"""

import json
import logging
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from mocodet.data.dataset import Dataset
from mocodet.dpm.baseline import scan_memory
from mocodet.dpm.model import Model
from mocodet.dpm.release5 import read_release5
from mocodet.errors import InputError
from mocodet.learn.folds import UNSEEN, assign_folds
from mocodet.workflow.cache import CACHE, digest, table_path, update
from mocodet.workflow.config import BaselineSettings, DataSettings, Downloads, Run
from mocodet.workflow.index import indexed

log = logging.getLogger(__name__)

Classes = tuple[str, ...] | None


@dataclass(frozen=True)
class Inputs:
    labels: list[str]  # the classes to evolve and report
    models: dict[str, str]  # a copy of the model of each class to scan
    components: dict[str, int]
    shards: list[str]  # digests of the lists of images, training images first
    training_shards: list[str]
    images: str  # a table: name, height, width and fold of every image, in the shards' order
    training_boxes: str
    test_boxes: str
    dataset: str


def needs_images(run: Run) -> bool:
    folder = Path(run.data.folder)
    return run.data.download and not (folder.is_dir() and any(folder.iterdir()))


def missing_models(run: Run, downloads: Downloads) -> dict[str, str]:
    """Those of the run's models that can be downloaded, with their checksums."""
    missing = {
        file.name for file in _model_files(run.data, run.baseline, run.classes).values() if not file.exists()
    }
    return {name: checksum for name, checksum in downloads.release5.files.items() if name in missing}


@cache
def prepare(
    data: DataSettings, baseline: BaselineSettings, classes: Classes, folds: int, seed: int
) -> Inputs:
    files = _model_files(data, baseline, classes)
    models, labels = (
        {label: read_release5(file) for label, file in files.items()},
        sorted(set(classes or files)),
    )
    training, test = (_thinned(side, labels, data.max_images) for side in _partition(data))
    if not test.boxes["label"].isin(labels).any():
        raise InputError(
            f"{data.folder}: the split {data.test!r} has no boxes of {', '.join(labels)} to score"
        )

    training_shards, test_shards = (
        _shards(side, list(models.values()), baseline.shard_size) for side in (training, test)
    )
    images = pd.concat([*training_shards.values(), *test_shards.values()], ignore_index=True)
    fold = assign_folds(images["group"][: len(training.images)].to_numpy(), folds, seed)
    images["fold"] = np.pad(fold, (0, len(test.images)), constant_values=UNSEEN)
    numbers = pd.Series(images.index, images["image"])
    return Inputs(
        labels=labels,
        models={label: _copy(file) for label, file in files.items()},
        components={label: len({c.view for c in model.components}) for label, model in models.items()},
        shards=[*training_shards, *test_shards],
        training_shards=list(training_shards),
        images=_save(images[["image", "height", "width", "fold"]]),
        training_boxes=_save(_numbered(training.boxes, numbers)),
        test_boxes=_save(_numbered(test.boxes, numbers)),
        dataset=indexed(data.folder, data.format)[1],
    )


@cache
def _partition(data: DataSettings) -> tuple[Dataset, Dataset]:
    training, test = indexed(data.folder, data.format)[0].partition(data.train, data.test)
    for note in training.notes:
        log.warning(note)
    return training, test


def _model_files(data: DataSettings, baseline: BaselineSettings, classes: Classes) -> dict[str, Path]:
    known = _partition(data)[0].labels
    if unknown := ", ".join(sorted(set(classes or ()) - set(known))):
        raise InputError(
            f"classes: the training images of {data.folder} hold no {unknown}, but {', '.join(known)}"
        )
    scanned = sorted(set(classes)) if classes and not baseline.all_classes else known
    return {label: Path(baseline.folder, f"{label}_final.mat") for label in scanned}


def _copy(model: Path) -> str:
    """So that a model that is moved or touched is not a new one."""
    content = model.read_bytes()
    return update(f"{CACHE}/models/{digest(content.hex())}.mat", content)


def _thinned(side: Dataset, labels: list[str], count: int | None) -> Dataset:
    """At most `count` images, those that hold the classes first."""
    holds = side.images["image"].isin(side.boxes["image"][side.boxes["label"].isin(labels)])
    order = side.images.assign(empty=~holds).sort_values(["empty", "digest", "image"])
    return side.keep(side.images["image"].isin(order["image"][:count]))


def _shards(side: Dataset, models: list[Model], size: int) -> dict[str, pd.DataFrame]:
    """Each split is cut by itself, so that runs on other splits share shards. A moved folder keeps them."""
    images = side.images.assign(path=[str(side.root / path) for path in side.images["path"]])
    images["memory"] = [scan_memory(models, row.height, row.width, row.path) for row in images.itertuples()]
    shards = {}
    for _, split in images.groupby("split"):
        for rows in np.array_split(np.arange(len(split)), -(-len(split) // size)):
            shard = split.iloc[rows]
            name = digest(shard[["image", "digest", "upright"]].to_dict("list"))
            _save(shard[["path", "upright", "memory"]], name)
            shards[name] = shard
    return shards


def _numbered(boxes: pd.DataFrame, numbers: pd.Series) -> pd.DataFrame:
    return boxes.assign(image=boxes["image"].map(numbers)).sort_values("image", kind="stable")


def _save(table: pd.DataFrame, name: str | None = None) -> str:
    text = json.dumps(table.to_dict("list"))
    return update(table_path(name or digest(text)), text.encode())
