from pathlib import Path

from mocodet import hdf5
from mocodet.features.fisher import Codebook
from mocodet.features.working_size import WorkingSize
from mocodet.learn.folds import generator
from mocodet.settings import CodebookSettings
from mocodet.workflow.job import run
from mocodet.workflow.loading import load_pictures, sampled_files


def job(
    out: Path, shards: list[str], seed: int, settings: CodebookSettings, working: WorkingSize | None = None
):
    rng = generator(seed, "codebook")
    chosen = sampled_files(shards, settings.images, rng)
    images = (picture.pixels for picture in load_pictures(chosen, working))
    hdf5.save(out, codebook=Codebook.fit(images, len(chosen), settings, rng))


run(job, snakemake)
