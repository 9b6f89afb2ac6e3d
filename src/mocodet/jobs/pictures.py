"""A shard's images. Its name says what they hold, so the list of where they lie is no job's input."""

import logging
from collections.abc import Iterator, Sequence

import numpy as np

from mocodet.data.images import load_image
from mocodet.features.working_size import Picture, WorkingSize
from mocodet.jobs.annotations import read_columns
from mocodet.jobs.cache import table_path

log = logging.getLogger(__name__)


def shard_files(shard: str) -> list[tuple[str, bool]]:
    """Each image's arguments for `load_image`."""
    table = read_columns(table_path(shard))
    return list(zip(table["path"].tolist(), table["upright"].tolist(), strict=True))


def sampled_files(shards: Sequence[str], count: int, rng: np.random.Generator) -> list[tuple[str, bool]]:
    files = [file for shard in shards for file in shard_files(shard)]
    return [files[k] for k in rng.permutation(len(files))[:count]]


def shard_memory(shard: str) -> int:
    return int(read_columns(table_path(shard))["memory"].max())


def load_pictures(files: Sequence[tuple[str, bool]], working: WorkingSize | None = None) -> Iterator[Picture]:
    """One at a time, logging the progress of whoever works on them."""
    for done, (path, upright) in enumerate(files, 1):
        yield (working or WorkingSize())(load_image(path, upright))
        if done % 50 == 0:
            log.info("%d of %d images", done, len(files))
