from pathlib import Path

from mocodet import hdf5
from mocodet.evolve.store import SLICE
from mocodet.learn.folds import generator
from mocodet.moco.descriptor import Moco
from mocodet.settings import Lattice, MocoSettings
from mocodet.workflow.job import run


def job(out: Path, label: str, maps: Path, candidates: Path, seed: int, settings: MocoSettings):
    moco = Moco.draw(settings, hdf5.load(maps, "lattice", Lattice), generator(seed, "pairs", label))
    mirrored = hdf5.load(candidates, "candidates/mirrored")
    with hdf5.open_file(maps) as source, hdf5.create(out) as file:
        hdf5.write(file, "moco", moco)
        for start in range(0, max(len(mirrored), 1), SLICE):
            rows = slice(start, start + SLICE)
            hdf5.append(file, "codes", moco.encode(source["neighbourhoods"][rows], mirrored[rows]))


run(job, snakemake)
