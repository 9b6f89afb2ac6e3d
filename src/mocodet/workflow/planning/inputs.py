"""A run's images, labels and models, checked and saved as files that are named by their content.

Each job reads only the tables that it needs. An edited annotation thus changes the training labels or the
test labels, and nothing that is learned reads the latter.
"""

import json
import logging
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from mocodet.baselines.dpm.baseline import scan_memory
from mocodet.baselines.external.candidates import apparent_sizes
from mocodet.core.errors import InputError
from mocodet.data.dataset import Dataset
from mocodet.data.negatives import with_negatives
from mocodet.features.working_size import WorkingSize
from mocodet.jobs.cache import digest, table_path, update
from mocodet.jobs.labels import read_columns
from mocodet.learners.folds import UNSEEN, assign_folds
from mocodet.workflow.config import DataSettings, Downloads, Run
from mocodet.workflow.planning.index import indexed
from mocodet.workflow.sources import Source, find_source, release5_files

log = logging.getLogger(__name__)

IMAGE_COLUMNS = ["image", "height", "width", "fold"]
_prepared: dict[tuple, "Inputs"] = {}


@dataclass(frozen=True)
class Inputs:
    labels: list[str]  # the classes to evolve and report
    scanned: list[str]
    models: dict[str, str]
    has_parts: bool
    working: WorkingSize
    shards: list[str]  # digests of the lists of images, training images first
    spans: dict[str, tuple[int, int]]  # each shard's rows among the images; saved with its keys sorted
    training_shards: dict[str, int]  # and their folds, for a baseline that is trained
    images: str  # a table: name, height, width and fold of every image, in the shards' order
    training_images: str
    training_boxes: str
    test_boxes: str
    dataset: str
    detections: str | None  # a table of another detector's


def needs_images(run: Run) -> bool:
    folder = Path(run.data.folder)
    return run.data.download and not (folder.is_dir() and any(folder.iterdir()))


def missing_models(run: Run, downloads: Downloads) -> dict[str, str]:
    """Those of the run's models that can be downloaded, with their checksums."""
    files = release5_files(run, partition(run.data)[0]) if run.uses_release5 else {}
    missing = {file.name for file in files.values() if not file.exists()}
    return {name: checksum for name, checksum in downloads.release5.files.items() if name in missing}


def prepare(run: Run) -> Inputs:
    """Once for all runs that agree on these settings, as the variants of a table do."""
    key = (
        run.data,
        run.baseline,
        run.detections,
        run.architecture,
        run.working_size,
        run.classes,
        run.folds,
        run.seed,
    )
    if key not in _prepared:
        _prepared[key] = _prepare(run)
    return _prepared[key]


@cache
def partition(data: DataSettings) -> tuple[Dataset, Dataset]:
    dataset = indexed(data.folder, data.format)[0]
    if data.test_fifth is not None:
        dataset = dataset.resplit(data.test_fifth)
    if data.negatives:
        dataset = with_negatives(dataset, Path(data.negatives))
    training, test = dataset.partition(data.train, data.test)
    for note in training.notes:
        log.warning(note)
    return training, test


def _prepare(run: Run) -> Inputs:
    data = run.data
    found = run.detections and pd.DataFrame(read_columns(run.detections.file))
    sides = partition(data) if found is None else _covered(run, found)
    source = find_source(run, sides[0])
    labels = sorted(set(run.classes or source.scanned))
    training, test = (_thinned(side, labels, data.max_images) for side in sides)
    if found is None and not test.boxes["label"].isin(labels).any():
        raise InputError(
            f"{data.folder}: the split {data.test!r} has no boxes of {', '.join(labels)} to score"
        )
    if run.architecture and (lost := sorted(set(labels) - set(training.objects["label"]))):
        raise InputError(
            f"data.max_images: {data.max_images} training images leave no {lost[0]} to learn from"
        )

    # Runs on other splits share shards that are cut by split. A trained baseline differs by fold.
    size, cut = run.baseline.shard_size, "fold" if run.architecture else "split"
    training.images["fold"] = assign_folds(training.images["group"].to_numpy(), run.folds, run.seed)
    test.images["fold"] = UNSEEN
    training_shards = _shards(training, cut, source, size)
    shards = training_shards | _shards(test, "split", source, size)
    images = pd.concat(shards.values(), ignore_index=True)
    numbers = pd.Series(images.index, images["image"])
    return Inputs(
        labels=labels,
        scanned=source.scanned,
        models=source.models,
        has_parts=all(sampling.parts for sampling in source.samplings),
        working=source.working,
        shards=list(shards),
        spans=dict(zip(shards, pairwise(accumulate(map(len, shards.values()), initial=0)), strict=True)),
        training_shards={
            name: int(shard["fold"].iloc[0]) if run.architecture else UNSEEN
            for name, shard in training_shards.items()
        },
        images=_save(images[IMAGE_COLUMNS]),
        training_images=_save(images[IMAGE_COLUMNS][: len(training.images)]),
        training_boxes=_save(_numbered(training.boxes, numbers)),
        test_boxes=_save(_numbered(test.boxes, numbers)),
        dataset=indexed(data.folder, data.format)[1],
        detections=None if found is None else _save(_numbered(found, numbers)),
    )


def _covered(run: Run, found: pd.DataFrame) -> tuple[Dataset, Dataset]:
    """The images that have detections, to train on, and none to test on."""
    dataset = indexed(run.data.folder, run.data.format)[0]
    training = dataset.keep(dataset.images["image"].isin(found["image"]))
    if run.detections and not run.detections.with_images:
        training.images[["height", "width"]] = apparent_sizes(found).loc[training.images["image"]].to_numpy()
    return training, training.keep(training.images["image"].isin([]))


def _thinned(side: Dataset, labels: list[str], count: int | None) -> Dataset:
    """At most `count` images, those that hold the classes first."""
    holds = side.images["image"].isin(side.boxes["image"][side.boxes["label"].isin(labels)])
    order = side.images.assign(empty=~holds).sort_values(["empty", "digest", "image"])
    return side.keep(side.images["image"].isin(order["image"][:count]))


def _shards(side: Dataset, cut: str, source: Source, size: int) -> dict[str, pd.DataFrame]:
    """Each value of the column `cut` has its own shards. A moved folder keeps them."""
    images = side.images.assign(path=[str(side.root / path) for path in side.images["path"]])
    originals = images[["height", "width"]].to_numpy()
    images["memory"] = [
        scan_memory(source.samplings, original, working, path)
        for original, working, path in zip(
            originals, source.working.of(originals), images["path"], strict=True
        )
    ]
    shards = {}
    for _, members in images.groupby(cut):
        for rows in np.array_split(np.arange(len(members)), -(-len(members) // size)):
            shard = members.iloc[rows]
            name = digest(shard[["image", "digest", "upright"]].to_dict("list"))
            _save(shard[["path", "upright", "memory"]], name)
            shards[name] = shard
    return shards


def _numbered(boxes: pd.DataFrame, numbers: pd.Series) -> pd.DataFrame:
    return boxes.assign(image=boxes["image"].map(numbers)).sort_values("image", kind="stable")


def _save(table: pd.DataFrame, name: str | None = None) -> str:
    text = json.dumps(table.to_dict("list"))
    return update(table_path(name or digest(text)), text.encode())
