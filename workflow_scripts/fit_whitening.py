from pathlib import Path

from mocodet import hdf5
from mocodet.features.working_size import WorkingSize
from mocodet.learn.folds import generator
from mocodet.learned.backbone import SAMPLED_IMAGES, Backbone
from mocodet.learned.weights import Weights
from mocodet.workflow.job import run
from mocodet.workflow.loading import load_pictures, sampled_files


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
