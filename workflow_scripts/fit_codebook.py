from pathlib import Path

from mocodet.core import hdf5
from mocodet.features.fisher import Codebook
from mocodet.features.working_size import WorkingSize
from mocodet.jobs.pictures import load_pictures, sampled_files
from mocodet.learners.folds import generator
from mocodet.settings import CodebookSettings
from mocodet.workflow.job import run


def job(
    out: Path, shards: list[str], seed: int, settings: CodebookSettings, working: WorkingSize | None = None
):
    rng = generator(seed, "codebook")
    chosen = sampled_files(shards, settings.images, rng)
    images = (picture.pixels for picture in load_pictures(chosen, working))
    hdf5.save(out, codebook=Codebook.fit(images, len(chosen), settings, rng))


run(job, snakemake)
