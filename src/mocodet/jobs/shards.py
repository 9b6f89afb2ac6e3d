"""Files that hold a shard of images: a group for each class, with rows in the order of its candidates."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import Path

import h5py
import numpy as np

from mocodet.core import hdf5
from mocodet.core.files import StrPath
from mocodet.core.grids import Grid
from mocodet.core.rows import Candidates, Detections
from mocodet.features.working_size import Picture


class ClassWriter:
    """Collects a class's tables, image after image. Images are numbered from 0."""

    def __init__(self, group: h5py.Group) -> None:
        self.group = group
        self.grids: list[Grid] = []
        self._tables: dict[str, list[Detections]] = defaultdict(list)

    def add(self, grid: Grid, **tables: Detections) -> None:
        for name, table in tables.items():
            self._tables[name].append(replace(table, image=np.full(len(table), len(self.grids), np.int32)))
        self.grids.append(grid)

    def finish(self) -> None:
        for name, tables in self._tables.items():
            hdf5.write(self.group, name, type(tables[0]).concatenate(tables))
        hdf5.write(self.group, "levels", np.array([len(grid.pitch) for grid in self.grids]))
        hdf5.write(self.group, "pitch", max((grid.pitch for grid in self.grids), key=len))


@contextmanager
def write_shard(out: StrPath, labels: Sequence[str]) -> Iterator[list[ClassWriter]]:
    """A class's grids differ only in size and in how many of the same levels they have."""
    with hdf5.create(out) as file:
        hdf5.write(file, "labels", list(labels))
        yield (writers := [ClassWriter(file.create_group(str(k))) for k in range(len(labels))])
        hdf5.write(file, "sizes", np.array([grid.size for grid in writers[0].grids]))
        for writer in writers:
            writer.finish()


def class_groups(paths: Sequence[Path], label: str) -> list[h5py.Group]:
    files = [hdf5.open_file(path) for path in paths]
    return [file[str(hdf5.read(file, "labels", list).index(label))] for file in files]


def class_rows(paths: Sequence[Path], label: str) -> hdf5.Stacked:
    return hdf5.Stacked([group["rows"] for group in class_groups(paths, label)])


def gather[D: Detections](scans: Sequence[h5py.Group], name: str, kind: type[D]) -> D:
    """A class's detections or candidates, with the images numbered through all shards."""
    firsts = np.cumsum([0] + [len(group["levels"]) for group in scans]).tolist()
    tables = [hdf5.read(group, name, kind) for group in scans]
    return kind.concatenate(
        replace(table, image=table.image + first) for table, first in zip(tables, firsts, strict=False)
    )


class ScannedShard:
    """One class's scan of a shard. Each list has an entry for each image."""

    def __init__(self, group: h5py.Group, first_row: int) -> None:
        self._group, pitch = group, group["pitch"][()]
        sizes, levels = group.file["sizes"][()], group["levels"][()]
        self.grids = [Grid(size, pitch[:count]) for size, count in zip(sizes, levels, strict=True)]
        table = hdf5.read(group, "candidates", Candidates)
        self._bounds = np.searchsorted(table.image, np.arange(len(sizes) + 1))
        self.candidates = [table[top:bottom] for top, bottom in pairwise(self._bounds)]
        self.rows = [slice(*span) for span in pairwise(first_row + self._bounds)]  # among all shards'

    def final_maps(self) -> list[np.ndarray]:
        return np.split(
            self._group["maps"][()], np.cumsum([grid.starts[-1] for grid in self.grids[:-1]], dtype=int)
        )

    def parts(self) -> list[np.ndarray]:
        return np.split(self._group["parts"][()], self._bounds[1:-1])


def scanned_shards(paths: Sequence[Path], label: str) -> Iterator[ScannedShard]:
    groups = class_groups(paths, label)
    starts = accumulate((len(group["candidates/image"]) for group in groups[:-1]), initial=0)
    return map(ScannedShard, groups, starts, strict=True)


def describe_shard(
    scan: Path,
    pictures: Iterable[Picture],
    describe: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray],
    out: h5py.File,
) -> None:
    """Store `describe(image, boxes, mirrored)` for the candidates of all classes, which share each call."""
    with hdf5.open_file(scan) as file:
        labels = hdf5.read(file, "labels", list)
        classes = [hdf5.read(file[str(k)], "candidates", Candidates) for k in range(len(labels))]
    hdf5.write(out, "labels", labels)
    stored: list[h5py.Dataset] = []
    for number, picture in enumerate(pictures):
        rows = [slice(*np.searchsorted(candidates.image, [number, number + 1])) for candidates in classes]
        boxes = np.concatenate([candidates.box[own] for candidates, own in zip(classes, rows, strict=True)])
        mirrored = np.concatenate(
            [candidates.mirrored[own] for candidates, own in zip(classes, rows, strict=True)]
        )
        values = describe(picture.pixels, picture.placed(boxes), mirrored)
        stored = stored or [
            out.create_dataset(f"{k}/rows", (len(candidates), values.shape[1]), values.dtype)
            for k, candidates in enumerate(classes)
        ]
        for dataset, own in zip(stored, rows, strict=True):
            dataset[own], values = np.split(values, [own.stop - own.start])
