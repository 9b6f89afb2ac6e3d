"""A class's feature store, from the files that hold its blocks."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from mocodet.core import hdf5
from mocodet.core.rows import Candidates
from mocodet.evolve.store import DRAWN_MAP, FINAL_MAP, FORMAT, PART_MAPS, VERSION, Block, Store
from mocodet.jobs.shards import class_rows
from mocodet.moco.descriptor import Moco


def open_store(
    label: str,
    candidates: Path,
    learned: list[Path] | None = None,
    descriptors: list[Path] | None = None,
    appearance: Path | None = None,
    final_map: Path | None = None,
    drawn_map: Path | None = None,
    part_maps: Path | None = None,
) -> tuple[Candidates, Store]:
    """The blocks come in the order in which a detector's stages add them."""
    table = hdf5.load(candidates, "candidates", Candidates)
    blocks = [Block("baseline", table.features)]
    for name, paths in (("learned", learned), ("descriptors", descriptors)):
        if paths:
            blocks.append(Block(name, class_rows(paths, label)))
    if appearance:
        blocks.append(Block("appearance", hdf5.load(appearance, "features")))
    for name, path in ((FINAL_MAP, final_map), (DRAWN_MAP, drawn_map), (PART_MAPS, part_maps)):
        if path:
            blocks.append(read_codes(path, name))
    return table, Store(blocks)


def write_codes(path: Path, moco: Moco, pieces: Iterable[np.ndarray]) -> None:
    with hdf5.create(path) as file:
        hdf5.write_all(file, format=FORMAT, version=VERSION, moco=moco)
        for codes in pieces:
            hdf5.append(file, "codes", codes)


def read_codes(path: Path, name: str) -> Block:
    """The file stays open, and its rows are read when asked for."""
    with hdf5.diagnosing(path, "feature store"):
        hdf5.check_version(file := hdf5.open_file(path), VERSION)
        return Block(name, file["codes"], hdf5.read(file, "moco", Moco))
