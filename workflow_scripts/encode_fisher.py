from pathlib import Path

from mocodet.core import hdf5
from mocodet.features.fisher import Codebook
from mocodet.features.working_size import WorkingSize
from mocodet.jobs.pictures import load_pictures, shard_files
from mocodet.jobs.shards import describe_shard
from mocodet.workflow.job import run


def job(out: Path, scan: Path, shard: str, codebook: Path, working: WorkingSize | None = None):
    encoder = hdf5.load(codebook, "codebook", Codebook)

    def encode(image, boxes, _mirrored):
        whole, rows = encoder.encode(image, boxes)
        hdf5.append(file, "scenes", whole[None])
        return rows

    with hdf5.create(out) as file:
        describe_shard(scan, load_pictures(shard_files(shard), working), encode, file)


run(job, snakemake)
