"""Step 1 of an iteration: the current detector's response maps, read around each candidate."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from mocodet.baselines.protocol import FINAL_MAP, PART_MAPS
from mocodet.core import hdf5
from mocodet.evolve.state import ClassState
from mocodet.evolve.store import DRAWN_MAP, SLICE, write_codes
from mocodet.jobs.job import ClassJob
from mocodet.jobs.shards import scanned_shards
from mocodet.learners.folds import generator
from mocodet.moco.descriptor import Moco
from mocodet.moco.maps import drawn_neighbourhoods, final_neighbourhoods, part_neighbourhoods
from mocodet.settings import Lattice, MocoSettings, Settings


class MapSettings(Settings):
    use: tuple[Literal["final", "drawn", "parts"], ...] | None = None
    lattice: Lattice = Lattice()
    evolve_parts: bool = False

    @property
    def need_the_baselines(self) -> bool:
        """Whether they ask for a map that only the baseline can make."""
        return self.evolve_parts or bool(set(self.use or ()) - {"drawn"})

    def read_the_baselines(self, memorised: bool) -> bool:
        """By default they do, unless its maps would give away the objects that it has `memorised`."""
        return self.need_the_baselines or (self.use is None and not memorised)


def read_map(name: str, state: ClassState, lattice: Lattice) -> np.ndarray:
    """(candidate, map, level, row, column): the grey values on the lattice around one image's candidates."""
    if name == DRAWN_MAP:
        return drawn_neighbourhoods(state.grid, state.candidates, state.score, lattice, state.hidden)
    if name == FINAL_MAP:
        changes = state.score - state.calibrated
        return final_neighbourhoods(state.grid, state.maps[name], state.candidates, changes, lattice)
    return part_neighbourhoods(state.grid, state.maps[name], state.candidates, state.part_changes, lattice)


class MapsJob(ClassJob):
    name = "maps"

    scan: list[Path]
    calibration: Path
    previous: Path
    map_name: str
    lattice: Lattice

    def run(self, out: Path) -> None:
        columns = {
            "score": hdf5.load(self.previous, "score"),
            "calibrated": hdf5.load(self.calibration, "score"),
            "hidden": hdf5.load(self.calibration, "hidden"),
        }
        with hdf5.create(out) as file:
            hdf5.write_all(file, name=self.map_name, lattice=self.lattice)
            for states in _shard_states(self.scan, self.label, self.map_name, columns):
                values = [read_map(self.map_name, state, self.lattice) for state in states]
                hdf5.append(file, "neighbourhoods", np.concatenate(values), gzip=True)


class StoreJob(ClassJob):
    """The MOCO features of what `maps` read."""

    name = "store"

    maps: Path
    candidates: Path
    settings: MocoSettings
    seed: int

    def run(self, out: Path) -> None:
        mirrored = hdf5.load(self.candidates, "candidates/mirrored")
        with hdf5.open_file(self.maps) as file:
            lattice = hdf5.read(file, "lattice", Lattice)
            moco = Moco.draw(self.settings, lattice, generator(self.seed, "pairs", self.label))
            pieces = (slice(start, start + SLICE) for start in range(0, max(len(mirrored), 1), SLICE))
            codes = (moco.encode(file["neighbourhoods"][rows], mirrored[rows]) for rows in pieces)
            write_codes(out, hdf5.read(file, "name", str), moco, codes)


class PartStoreJob(ClassJob):
    """The MOCO features of the part maps, whose neighbourhoods the scan has kept."""

    name = "part_store"

    scan: list[Path]
    previous: Path | None = None  # if the part maps evolve
    lattice: Lattice
    settings: MocoSettings
    seed: int

    def run(self, out: Path) -> None:
        moco = Moco.draw(self.settings, self.lattice, generator(self.seed, "part pairs", self.label))
        columns = {"part_changes": hdf5.load(self.previous, "part_changes")} if self.previous else {}

        def encode(states: list[ClassState]) -> np.ndarray:
            values = np.concatenate([read_map(PART_MAPS, state, self.lattice) for state in states])
            return moco.encode(values, np.concatenate([state.candidates.mirrored for state in states]))

        shards = _shard_states(self.scan, self.label, PART_MAPS, columns)
        write_codes(out, PART_MAPS, moco, map(encode, shards))


def _shard_states(
    scans: Sequence[Path], label: str, name: str, columns: dict[str, np.ndarray]
) -> Iterator[list[ClassState]]:
    """Shard by shard, each image's state with the map `name`, and with its rows of the given columns."""
    for shard in scanned_shards(scans, label):
        states = list(map(ClassState, shard.candidates, shard.grids, strict=True))
        for state, rows in zip(states, shard.rows, strict=True):
            vars(state).update({column: values[rows] for column, values in columns.items()})
        if name != DRAWN_MAP:
            maps = shard.final_maps() if name == FINAL_MAP else shard.parts()
            for state, own in zip(states, maps, strict=True):
                state.maps[name] = own
        yield states
