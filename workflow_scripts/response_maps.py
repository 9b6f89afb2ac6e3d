from pathlib import Path

import numpy as np

from mocodet import hdf5
from mocodet.moco.maps import final_neighbourhoods
from mocodet.settings import Lattice
from mocodet.workflow.job import run
from mocodet.workflow.shards import class_groups, scanned_images


def job(out: Path, label: str, scan: list[Path], calibration: Path, previous: Path, lattice: Lattice):
    changes = hdf5.load(previous, "score") - hdf5.load(calibration, "score")
    with hdf5.create(out) as file:
        hdf5.write(file, "lattice", lattice)
        for shard in scanned_images(class_groups(scan, label), "maps"):
            values = [final_neighbourhoods(*image, changes[rows], lattice) for *image, rows in shard]
            hdf5.append(file, "neighbourhoods", np.concatenate(values), gzip=True)


run(job, snakemake)
