"""The feature store: blocks of stored columns, which may be arrays or HDF5 datasets, read in slices."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from pydantic import Field

from mocodet.baselines.protocol import PART_MAPS
from mocodet.core import hdf5
from mocodet.core.rows import Candidates, runs
from mocodet.jobs.job import ClassJob
from mocodet.jobs.shards import class_rows
from mocodet.learners.folds import apply_linear
from mocodet.learners.linear import Linear
from mocodet.moco.descriptor import Moco

FORMAT, VERSION = "mocodet feature store", 1
SLICE = 4096
DRAWN_MAP = "drawn map"  # a block of context, as the baseline's own maps are


@dataclass(frozen=True)
class Block:
    """(n, column) values or, with `moco`, the (n, map, bytes) codes of some maps."""

    name: str
    stored: Any
    moco: Moco | None = None

    @classmethod
    def of_codes(cls, file: h5py.File, name: str) -> Block:
        """From what `write_codes` wrote. Its rows are read when asked for."""
        return cls(name, hdf5.dataset(file["codes"]), hdf5.read(file, "moco", Moco))

    @property
    def width(self) -> int:
        return int(self.stored.shape[1]) * (self.moco.width if self.moco else 1)

    @property
    def origins(self) -> list[tuple[str, str]]:
        """Each column's source and order."""
        if self.moco is None:
            return [(self.name, "no context")] * self.width
        maps = (
            [self.name] if self.name != PART_MAPS else [f"part {k + 1}" for k in range(self.stored.shape[1])]
        )
        return list(product(maps, self.moco.orders))

    def expand(self, values: np.ndarray, columns: np.ndarray) -> np.ndarray:
        if self.moco is None:
            return values.take(columns, axis=1)
        maps, within = np.divmod(columns, self.moco.width)
        return np.hstack(
            [self.moco.decode(values[:, m], within[maps == m]) for m in sorted(set(maps.tolist()))]
        )


class Store:
    """All features of some candidates. Columns are numbered through the blocks, in order."""

    def __init__(self, blocks: list[Block]) -> None:
        self.blocks = blocks
        self.starts = np.cumsum([0] + [block.width for block in blocks])
        self.length, self.width = blocks[0].stored.shape[0], int(self.starts[-1])

    def read(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """A float32 table of ascending rows and columns."""
        out = np.empty((len(rows), len(columns)), np.float32)
        cuts = np.searchsorted(columns, self.starts)
        for block, start, left, right in zip(self.blocks, self.starts, cuts, cuts[1:], strict=False):
            if right > left:
                for place, values in read_rows(block.stored, rows):
                    out[place, left:right] = block.expand(values, columns[left:right] - start)
        return out

    @property
    def mocos(self) -> dict[str, Moco]:
        return {block.name: block.moco for block in self.blocks if block.moco}

    def map_columns(self, name: str) -> list[np.ndarray]:
        """The columns of each map in a block of codes; none if there is no such block."""
        return [
            start + row
            for block, start in zip(self.blocks, self.starts, strict=False)
            if block.name == name and block.moco
            for row in np.arange(block.width).reshape(-1, block.moco.width)
        ]

    def origins(self, selections: list[np.ndarray]) -> list[tuple[str, str, int]]:
        """For each source of features and each order, how many columns the selections take from it."""
        names = [origin for block in self.blocks for origin in block.origins]
        counts = Counter(dict.fromkeys(names, 0))
        counts.update(names[column] for columns in selections for column in columns)
        return [(*origin, count) for origin, count in counts.items()]


def write_codes(path: Path, name: str, moco: Moco, pieces: Iterable[np.ndarray]) -> None:
    with hdf5.create(path) as file:
        hdf5.write_all(file, format=FORMAT, version=VERSION, name=name, moco=moco)
        for codes in pieces:
            hdf5.append(file, "codes", codes)


class FeatureJob(ClassJob):
    """A job that reads a class's store. It has an input for each block, named after the job that wrote it."""

    candidates: Path
    pooling: list[Path] = Field(default_factory=list)
    descriptors: list[Path] = Field(default_factory=list)
    appearance: Path | None = None
    store: Path | None = None
    part_store: Path | None = None

    def open_store(self) -> tuple[Candidates, Store]:
        """The blocks come in the order in which a detector's stages add them."""
        candidates = hdf5.load(self.candidates, "candidates", Candidates)
        blocks = [Block("baseline", candidates.features)]
        if self.pooling:
            blocks.append(Block("learned", class_rows(self.pooling, self.label)))
        if self.descriptors:
            blocks.append(Block("descriptors", class_rows(self.descriptors, self.label)))
        if self.appearance:
            blocks.append(Block("appearance", hdf5.load(self.appearance, "features")))
        for file in map(hdf5.open_file, filter(None, [self.store, self.part_store])):
            blocks.append(Block.of_codes(file, hdf5.read(file, "name", str)))
        return candidates, Store(blocks)


def read_rows(stored: Any, rows: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """Ascending rows of an array or dataset, a slice at a time, each with its place among `rows`."""
    if isinstance(stored, np.ndarray) and len(stored) <= SLICE:
        yield slice(len(rows)), stored[rows]
        return
    for _, place in runs(rows // SLICE):
        wanted = rows[place]
        yield place, stored[wanted[0] : wanted[-1] + 1][wanted - wanted[0]]


def gather_rows(stored: Any, rows: np.ndarray) -> np.ndarray:
    return np.concatenate([stored[0:0], *(values for _, values in read_rows(stored, rows))])


def linear_scores(models: tuple[Linear, ...], stored: Any, fold: np.ndarray) -> np.ndarray:
    """The out-of-fold outputs for every row of an array or dataset."""
    return np.concatenate(
        [apply_linear(models, gather_rows(stored, rows), fold[rows]) for rows in slices(len(fold), SLICE)]
    )


def slices(length: int, size: int = 4 * SLICE) -> list[np.ndarray]:
    """Row numbers in runs; one empty run if there are none."""
    return [np.arange(start, min(start + size, length)) for start in range(0, max(length, 1), size)]
