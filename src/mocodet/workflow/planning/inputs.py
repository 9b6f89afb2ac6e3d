"""A run's images and labels, checked and saved as files that are named by their content.

Each job reads only the tables that it needs. An edited annotation thus changes the training labels or the
test labels, and nothing that is learned reads the latter.
"""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from mocodet.baselines.source import Source
from mocodet.core.errors import InputError
from mocodet.data.dataset import Dataset
from mocodet.data.negatives import with_negatives
from mocodet.data.splits import lot
from mocodet.features.working_size import WorkingSize
from mocodet.jobs.annotations import save_boxes, save_tile_boxes
from mocodet.jobs.cache import digest, save_table
from mocodet.jobs.planner import Inputs
from mocodet.jobs.run import DataSettings, RunSettings
from mocodet.learners.folds import UNSEEN, assign_folds
from mocodet.settings import WorkingSizeSettings
from mocodet.workflow.planning.index import indexed
from mocodet.workflow.planning.tiling import tile_boxes, tile_table

log = logging.getLogger(__name__)

IMAGE_COLUMNS = ["image", "height", "width", "fold"]
TILE_COLUMNS = [*IMAGE_COLUMNS, "tile", "shape"]


def prepare(run: RunSettings, source: Source) -> Inputs:
    """Once for all runs that agree on what it reads, as the variants of a table do."""
    size = run.baseline.shard_size
    return _prepare(Path.cwd(), run.data, source, run.classes, run.working_size, size, run.folds, run.seed)


def forget_data() -> None:
    """Within one process a data set is read once, unless this says that its files may have changed."""
    for function in (indexed, _partition, _prepare):
        function.cache_clear()


def sides_of(data: DataSettings, source: Source) -> tuple[Dataset, Dataset]:
    """The images to train on, and those to test on."""
    return source.sides(indexed(data.folders, data.format)[0]) or _partition(data)


def tested_images(data: DataSettings, labels: list[str]) -> Dataset:
    return thinned(_partition(data)[1], labels, data.max_images)


@cache
def _partition(data: DataSettings) -> tuple[Dataset, Dataset]:
    dataset = indexed(data.folders, data.format)[0]
    if data.test_fifth is not None:
        dataset = dataset.resplit(data.test_fifth)
    if data.negatives:
        dataset = with_negatives(dataset, Path(data.negatives))
    training, test = dataset.partition(data.train, data.test)
    for note in training.notes:
        log.warning(note)
    return training, test


def working_size(
    source: Source, training: Dataset, labels: list[str], chosen: WorkingSizeSettings
) -> WorkingSize:
    suited = source.working_size(training, labels)
    if chosen.megapixels:  # then it holds for every image
        suited = replace(suited, least_zoom=0.0)
    return replace(suited, **chosen.model_dump(exclude_none=True))


@cache
def _prepare(
    _folder: Path,  # in whose cache the tables are saved
    data: DataSettings,
    source: Source,
    classes: tuple[str, ...] | None,
    chosen_size: WorkingSizeSettings,
    shard_size: int,
    folds: int,
    seed: int,
) -> Inputs:
    sides = sides_of(data, source)
    scanned = source.scanned_labels(sides[0], classes)
    labels, working = sorted(set(classes or scanned)), working_size(source, sides[0], scanned, chosen_size)
    training, test = (thinned(side, labels, data.max_images) for side in sides)
    if len(test.images) and not test.boxes["label"].isin(labels).any():
        raise InputError(
            f"{data.folder}: the split {data.test!r} has no boxes of {', '.join(labels)} to score"
        )
    if source.cross_fitted and (lost := sorted(set(labels) - set(training.objects["label"]))):
        raise InputError(
            f"data.max_images: {data.max_images} training images leave no {lost[0]} to learn from"
        )

    # Runs on other splits share shards that are cut by split. A cross-fitted baseline differs by fold.
    training.images["fold"] = assign_folds(training.images["group"].to_numpy(), folds, seed)
    test.images["fold"] = UNSEEN
    training_tiles = tile_table(training, working, thin=True)
    shared_out = partial(_shards, size=shard_size, memory=partial(source.memory, scanned))
    training_shards = shared_out(training_tiles, "fold" if source.cross_fitted else "split")
    shards = training_shards | shared_out(tile_table(test, working, thin=False), "split")
    images = pd.concat(shards.values(), ignore_index=True)[TILE_COLUMNS]
    wholes = images[["image"]].drop_duplicates().merge(pd.concat([training.images, test.images]))
    bounds = accumulate(map(len, shards.values()), initial=0)
    return Inputs(
        labels=labels,
        scanned=scanned,
        scored=labels if classes else sorted({*labels, *test.objects["label"]}),
        working=working,
        shards=list(shards),
        spans=dict(zip(shards, pairwise(bounds), strict=True)),
        training_shards={
            name: int(shard["fold"].iloc[0]) if source.cross_fitted else UNSEEN
            for name, shard in training_shards.items()
        },
        images=save_table(images.to_dict("list")),
        training_images=save_table(images[: len(training_tiles)].to_dict("list")),
        training_boxes=save_tile_boxes(tile_boxes(training.boxes, training_tiles, working), images),
        whole_images=save_table(wholes[IMAGE_COLUMNS].to_dict("list")),
        whole_training_boxes=save_boxes(training.boxes, wholes["image"].to_numpy()),
        test_boxes=save_boxes(test.truth, wholes["image"].to_numpy()),
        dataset=indexed(data.folders, data.format)[1],
    )


def thinned(side: Dataset, labels: list[str], count: int | None) -> Dataset:
    """At most `count` images, those that hold the classes first."""
    holds = side.images["image"].isin(side.boxes["image"][side.boxes["label"].isin(labels)])
    order = side.images.assign(empty=~holds).sort_values(["empty", "digest", "image"])
    return side.keep(side.images["image"].isin(order["image"][:count]))


def _shards(
    tiles: pd.DataFrame, column: str, size: int, memory: Callable[..., int]
) -> dict[str, pd.DataFrame]:
    """Each value of the `column` has its own shards. A moved folder keeps them."""
    sizes, shapes = (np.array(tiles[name].tolist()) for name in ("image_size", "shape"))
    images = tiles.assign(memory=list(map(memory, sizes, shapes, strict=True)))
    shards = {}
    for _, members in images.groupby(column):
        names = members["image"] + " " + members["tile"].astype(str)
        for start, stop in pairwise(shard_bounds(list(names), size)):
            shard = members.iloc[start:stop]
            name = digest(shard[["image", "digest", "upright", "tile"]].to_dict("list"))
            save_table(shard[["path", "upright", "tile", "memory"]].to_dict("list"), name)
            shards[name] = shard
    return shards


def shard_bounds(names: list[str], size: int) -> list[int]:
    """Cut a list into runs within a quarter of `size`; the last may be shorter.

    Of the names that could start the next run, the one with the lowest lot does. So a name that is
    added or removed rarely changes any run but its own.
    """
    lots, slack, bounds = np.array([lot(f"shard {name}") for name in names]), size // 4, [0]
    while len(names) - bounds[-1] > size + slack:
        first = bounds[-1] + size - slack
        bounds.append(first + int(lots[first : first + 2 * slack + 1].argmin()))
    return [*bounds, len(names)]
