from pathlib import Path

from mocodet.core import hdf5
from mocodet.features.backbone.embedding import SAMPLED_IMAGES, Backbone
from mocodet.features.backbone.weights import Weights
from mocodet.features.working_size import WorkingSize
from mocodet.jobs.pictures import load_pictures, sampled_files
from mocodet.learners.folds import generator
from mocodet.workflow.job import run


def job(
    out: Path,
    shards: list[str],
    seed: int,
    weights: Weights,
    megapixels: float,
    channels: int,
    working: WorkingSize | None = None,
):
    rng = generator(seed, "whitening")
    images = (
        picture.pixels for picture in load_pictures(sampled_files(shards, SAMPLED_IMAGES, rng), working)
    )
    hdf5.save(out, backbone=Backbone.fit(weights, megapixels, channels, images, rng))


run(job, snakemake)
