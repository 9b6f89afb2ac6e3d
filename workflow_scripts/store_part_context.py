from pathlib import Path

import numpy as np

from mocodet import hdf5
from mocodet.learn.folds import generator
from mocodet.moco.descriptor import Moco
from mocodet.moco.maps import part_neighbourhoods
from mocodet.settings import Lattice, MocoSettings
from mocodet.workflow.job import run
from mocodet.workflow.shards import class_groups, scanned_images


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
    with hdf5.create(out) as file:
        hdf5.write(file, "moco", moco)
        for shard in scanned_images(class_groups(scan, label), "parts"):
            images = [
                (part_neighbourhoods(grid, parts, own, changes[rows], lattice), own.mirrored)
                for grid, parts, own, rows in shard
            ]
            hdf5.append(file, "codes", moco.encode(*map(np.concatenate, zip(*images, strict=True))))


run(job, snakemake)
