"""Files that hold a shard of images: a group for each class, with rows in the order of its candidates."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

import h5py
import numpy as np

from mocodet import hdf5
from mocodet.features.working_size import Picture
from mocodet.moco.maps import Grid
from mocodet.rows import Candidates, Detections

D = TypeVar("D", bound=Detections)


def class_groups(paths: Sequence[Path], label: str) -> list[h5py.Group]:
    files = [hdf5.open_file(path) for path in paths]
    return [file[str(hdf5.read(file, "labels", list).index(label))] for file in files]


def class_rows(paths: Sequence[Path], label: str) -> hdf5.Stacked:
    return hdf5.Stacked([group["rows"] for group in class_groups(paths, label)])


def gather(scans: Sequence[h5py.Group], name: str, kind: type[D]) -> D:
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
    return map(ScannedShard, groups, np.cumsum([0] + [len(group["parts"]) for group in groups]))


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
