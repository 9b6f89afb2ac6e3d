from pathlib import Path

import numpy as np

from mocodet import hdf5
from mocodet.moco.maps import final_neighbourhoods
from mocodet.settings import Lattice
from mocodet.workflow.job import run
from mocodet.workflow.shards import scanned_shards


def job(out: Path, label: str, scan: list[Path], calibration: Path, previous: Path, lattice: Lattice):
    changes = hdf5.load(previous, "score") - hdf5.load(calibration, "score")
    with hdf5.create(out) as file:
        hdf5.write(file, "lattice", lattice)
        for shard in scanned_shards(scan, label):
            images = zip(shard.grids, shard.final_maps(), shard.candidates, shard.rows, strict=True)
            values = [final_neighbourhoods(*image, changes[rows], lattice) for *image, rows in images]
            hdf5.append(file, "neighbourhoods", np.concatenate(values), gzip=True)


run(job, snakemake)
