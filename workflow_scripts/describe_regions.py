from functools import partial
from pathlib import Path

from mocodet.core import hdf5
from mocodet.features.regions import describe
from mocodet.features.working_size import WorkingSize
from mocodet.jobs.pictures import load_pictures, shard_files
from mocodet.jobs.shards import describe_shard
from mocodet.workflow.job import run


def job(out: Path, scan: Path, shard: str, names: list[str], working: WorkingSize | None = None):
    with hdf5.create(out) as file:
        describe_shard(scan, load_pictures(shard_files(shard), working), partial(describe, names), file)


run(job, snakemake)
