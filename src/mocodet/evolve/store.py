"""The feature store: blocks of stored columns, which may be arrays or HDF5 datasets, read in slices."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from mocodet.core.rows import runs
from mocodet.moco.descriptor import Moco

FORMAT, VERSION = "mocodet feature store", 1
SLICE = 4096
FINAL_MAP, DRAWN_MAP, PART_MAPS = "final map", "drawn map", "part maps"  # the blocks of context


@dataclass(frozen=True)
class Block:
    """(n, column) values or, with `moco`, the (n, map, bytes) codes of some maps."""

    name: str
    stored: Any
    moco: Moco | None = None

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


def read_rows(stored: Any, rows: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """Ascending rows of an array or dataset, a slice at a time, each with its place among `rows`."""
    if isinstance(stored, np.ndarray) and len(stored) <= SLICE:
        yield slice(len(rows)), stored[rows]
        return
    for _, place in runs(rows // SLICE):
        wanted = rows[place]
        yield place, stored[wanted[0] : wanted[-1] + 1][wanted - wanted[0]]


def slices(length: int, size: int = 4 * SLICE) -> list[np.ndarray]:
    """Row numbers in runs; one empty run if there are none."""
    return [np.arange(start, min(start + size, length)) for start in range(0, max(length, 1), size)]
