from functools import partial
from pathlib import Path

from mocodet import hdf5
from mocodet.features.regions import describe
from mocodet.workflow.job import run
from mocodet.workflow.loading import load_images, shard_files
from mocodet.workflow.shards import describe_shard


def job(out: Path, scan: Path, shard: str, names: list[str]):
    with hdf5.create(out) as file:
        describe_shard(scan, load_images(shard_files(shard)), partial(describe, names), file)


run(job, snakemake)
