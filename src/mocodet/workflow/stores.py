"""A class's feature store, from the files that hold its blocks."""

from pathlib import Path

from mocodet import hdf5
from mocodet.evolve.store import FINAL_MAP, PART_MAPS, Block, Store
from mocodet.moco.descriptor import Moco
from mocodet.rows import Candidates
from mocodet.workflow.shards import class_rows


def open_store(
    label: str,
    candidates: Path,
    descriptors: list[Path] | None = None,
    appearance: Path | None = None,
    final_map: Path | None = None,
    part_maps: Path | None = None,
) -> tuple[Candidates, Store]:
    """The blocks come in the order in which a detector's stages add them."""
    table = hdf5.load(candidates, "candidates", Candidates)
    blocks = [Block("baseline", table.features)]
    if descriptors:
        blocks.append(Block("descriptors", class_rows(descriptors, label)))
    if appearance:
        blocks.append(Block("appearance", hdf5.load(appearance, "features")))
    for name, path in ((FINAL_MAP, final_map), (PART_MAPS, part_maps)):
        if path:
            blocks.append(Block(name, hdf5.open_file(path)["codes"], hdf5.load(path, "moco", Moco)))
    return table, Store(blocks)
