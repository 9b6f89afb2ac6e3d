from functools import partial
from pathlib import Path

from mocodet import hdf5
from mocodet.features.regions import describe
from mocodet.workflow.job import run
from mocodet.workflow.loading import load_images
from mocodet.workflow.shards import describe_shard
from mocodet.workflow.tables import read_shard_list


def job(out: Path, scan: Path, images: Path, names: list[str]):
    with hdf5.create(out) as file:
        describe_shard(scan, load_images(read_shard_list(images)), partial(describe, names), file)


run(job, snakemake)
