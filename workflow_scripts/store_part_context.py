from pathlib import Path

import numpy as np

from mocodet.core import hdf5
from mocodet.jobs.shards import scanned_shards
from mocodet.learners.folds import generator
from mocodet.moco.descriptor import Moco
from mocodet.moco.maps import part_neighbourhoods
from mocodet.settings import Lattice, MocoSettings
from mocodet.workflow.job import run
from mocodet.workflow.stores import write_codes


def job(
    out: Path,
    label: str,
    scan: list[Path],
    seed: int,
    lattice: Lattice,
    settings: MocoSettings,
    previous: Path | None = None,
):
    moco = Moco.draw(settings, lattice, generator(seed, "part pairs", label))
    changes = hdf5.load(previous, "part_changes") if previous else np.empty((0, 0))

    def encode(shard):
        images = zip(shard.grids, shard.parts(), shard.candidates, shard.rows, strict=True)
        values = [part_neighbourhoods(*image, changes[rows], lattice) for *image, rows in images]
        return moco.encode(np.concatenate(values), np.concatenate([own.mirrored for own in shard.candidates]))

    write_codes(out, moco, map(encode, scanned_shards(scan, label)))


run(job, snakemake)
