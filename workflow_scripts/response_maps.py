from pathlib import Path

import numpy as np

from mocodet.core import hdf5
from mocodet.jobs.shards import scanned_shards
from mocodet.moco.maps import drawn_neighbourhoods, final_neighbourhoods
from mocodet.settings import Lattice
from mocodet.workflow.job import run


def job(
    out: Path,
    label: str,
    scan: list[Path],
    calibration: Path,
    previous: Path,
    lattice: Lattice,
    drawn: bool,
):
    logits, hidden = hdf5.load(previous, "score"), hdf5.load(calibration, "hidden")
    changes = logits - hdf5.load(calibration, "score")

    def read(shard):
        if drawn:
            images = zip(shard.grids, shard.candidates, shard.rows, strict=True)
            return [
                drawn_neighbourhoods(*image, logits[rows], lattice, hidden[rows]) for *image, rows in images
            ]
        images = zip(shard.grids, shard.final_maps(), shard.candidates, shard.rows, strict=True)
        return [final_neighbourhoods(*image, changes[rows], lattice) for *image, rows in images]

    with hdf5.create(out) as file:
        hdf5.write(file, "lattice", lattice)
        for shard in scanned_shards(scan, label):
            hdf5.append(file, "neighbourhoods", np.concatenate(read(shard)), gzip=True)


run(job, snakemake)
