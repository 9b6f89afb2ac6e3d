from pathlib import Path

from mocodet.core import hdf5
from mocodet.evolve.store import SLICE
from mocodet.learners.folds import generator
from mocodet.moco.descriptor import Moco
from mocodet.settings import Lattice, MocoSettings
from mocodet.workflow.job import run
from mocodet.workflow.stores import write_codes


def job(out: Path, label: str, maps: Path, candidates: Path, seed: int, settings: MocoSettings):
    moco = Moco.draw(settings, hdf5.load(maps, "lattice", Lattice), generator(seed, "pairs", label))
    mirrored = hdf5.load(candidates, "candidates/mirrored")
    with hdf5.open_file(maps) as source:
        pieces = (slice(start, start + SLICE) for start in range(0, max(len(mirrored), 1), SLICE))
        write_codes(
            out, moco, (moco.encode(source["neighbourhoods"][rows], mirrored[rows]) for rows in pieces)
        )


run(job, snakemake)
