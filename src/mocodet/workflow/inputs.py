"""A run's images, labels and models, checked and saved as tables that are named by their content.

Each job reads only the tables that it needs. An edited annotation thus changes the training labels or the
test labels, and nothing that is learned reads the latter.
"""

import json
import logging
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from mocodet.data.dataset import Dataset
from mocodet.data.read import read_dataset
from mocodet.dpm.baseline import check_size
from mocodet.dpm.release5 import read_release5
from mocodet.errors import InputError
from mocodet.learn.folds import UNSEEN, assign_folds
from mocodet.workflow.cache import CACHE, digest, update
from mocodet.workflow.code import PACKAGE, code_digest
from mocodet.workflow.config import Downloads, Run

log = logging.getLogger(__name__)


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


def table_path(name: str) -> str:
    return f"{CACHE}/tables/{name}.json"


def needs_images(run: Run) -> bool:
    folder = Path(run.data.folder)
    return run.data.download and not (folder.is_dir() and any(folder.iterdir()))


def missing_models(run: Run, downloads: Downloads) -> dict[str, str]:
    """Those of the run's models that can be downloaded, with their checksums."""
    files = {_model_file(run, label) for label in _scanned(run, _index(run.data.folder, run.data.format)[0])}
    return {
        file.name: checksum
        for file in files
        if not file.exists() and (checksum := downloads.release5.files.get(file.name))
    }


def prepare(run: Run) -> Inputs:
    dataset, index = _index(run.data.folder, run.data.format)
    checked = {label: _check_model(_model_file(run, label)) for label in _scanned(run, dataset)}
    labels = sorted(set(run.classes or dataset.labels))
    training, test = (
        _thinned(side, labels, run) for side in dataset.partition(run.data.train, run.data.test)
    )
    if not test.boxes["label"].isin(labels).any():
        raise InputError(
            f"{run.data.folder}: the split {run.data.test!r} has no boxes of {', '.join(labels)} to score"
        )

    training_shards, test_shards = (_shards(side, run.baseline.shard_size) for side in (training, test))
    images = pd.concat([*training_shards.values(), *test_shards.values()], ignore_index=True)
    for row in images.nlargest(1, "pixels").itertuples():
        check_size(row.height, row.width, row.path)
    folds = assign_folds(images["group"][: len(training.images)].to_numpy(), run.folds, run.seed)
    images["fold"] = np.pad(folds, (0, len(test.images)), constant_values=UNSEEN)
    numbers = pd.Series(images.index, images["image"])
    return Inputs(
        labels=labels,
        models={label: copy for label, (copy, _) in checked.items()},
        components={label: count for label, (_, count) in checked.items()},
        shards=[*training_shards, *test_shards],
        training_shards=list(training_shards),
        images=_save(images[["image", "height", "width", "fold"]]),
        training_boxes=_save(_numbered(training.boxes, numbers)),
        test_boxes=_save(_numbered(test.boxes, numbers)),
        dataset=index,
    )


def _model_file(run: Run, label: str) -> Path:
    return Path(run.baseline.folder) / f"{label}_final.mat"


def _scanned(run: Run, dataset: Dataset) -> list[str]:
    if unknown := set(run.classes or ()) - set(dataset.labels):
        raise InputError(
            f"classes: {run.data.folder} has no {', '.join(sorted(unknown))}; it has {', '.join(dataset.labels)}"
        )
    return sorted(set(run.classes if run.classes and not run.baseline.all_classes else dataset.labels))


@cache
def _check_model(file: Path) -> tuple[str, int]:
    """A copy named by its content, so that a model that is moved or touched is not new; and its components."""
    components = len({component.view for component in read_release5(file).components})
    content = file.read_bytes()
    return update(f"{CACHE}/models/{digest(content.hex())}.mat", content), components


@cache
def _index(folder: str, format: str | None) -> tuple[Dataset, str]:
    """The data set, and where it is saved. It is read again whenever any of its files has changed."""
    files = sorted(
        Path(parent, name) for parent, _, names in os.walk(folder, followlinks=True) for name in names
    )
    stats = [
        (str(file), (s := file.stat()).st_size, s.st_mtime_ns, s.st_ctime_ns)
        for file in files
        if file.exists()
    ]
    saved = Path(
        table_path(
            digest([str(Path(folder).resolve()), format, repr(stats), code_digest(PACKAGE / "data/read.py")])
        )
    )
    if not saved.exists():
        read = read_dataset(folder, format)
        for note in read.notes:
            log.warning(note)
        tables = {"images": read.images.to_dict("list"), "boxes": read.boxes.to_dict("list")}
        update(
            saved, json.dumps({"root": str(read.root.resolve()), "format": read.format, **tables}).encode()
        )
    stored = json.loads(saved.read_bytes())
    return Dataset(
        Path(stored["root"]), stored["format"], pd.DataFrame(stored["images"]), pd.DataFrame(stored["boxes"])
    ), str(saved)


def _thinned(side: Dataset, labels: list[str], run: Run) -> Dataset:
    """At most `max_images`, those that hold the classes first."""
    if run.data.max_images is None:
        return side
    holds = side.images["image"].isin(side.boxes["image"][side.boxes["label"].isin(labels)])
    order = side.images.assign(empty=~holds).sort_values(["empty", "digest", "image"])
    return side.keep(side.images["image"].isin(order["image"][: run.data.max_images]))


def _shards(side: Dataset, size: int) -> dict[str, pd.DataFrame]:
    """Each split is cut by itself, so that runs on other splits share shards. Moving the files renames none."""
    images = side.images.assign(
        path=[str(side.root / path) for path in side.images["path"]],
        pixels=side.images["height"] * side.images["width"],
    )
    shards = {}
    for _, split in images.groupby("split"):
        for rows in np.array_split(np.arange(len(split)), -(-len(split) // size)):
            shard = split.iloc[rows]
            name = digest(shard[["image", "digest", "upright"]].to_dict("list"))
            _save(shard[["path", "upright", "pixels"]], name)
            shards[name] = shard
    return shards


def _numbered(boxes: pd.DataFrame, numbers: pd.Series) -> pd.DataFrame:
    return boxes.assign(image=boxes["image"].map(numbers)).sort_values("image", kind="stable")


def _save(table: pd.DataFrame, name: str | None = None) -> str:
    text = json.dumps(table.to_dict("list"))
    return update(table_path(name or digest(text)), text.encode())
