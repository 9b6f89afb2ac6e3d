from pathlib import Path

from mocodet.core import hdf5
from mocodet.core.rows import Candidates, Detections
from mocodet.jobs.shards import class_groups, gather
from mocodet.workflow.job import run


def job(out: Path, label: str, scan: list[Path]):
    groups = class_groups(scan, label)
    candidates = gather(groups, "candidates", Candidates)
    hdf5.save(out, candidates=candidates, detections=gather(groups, "detections", Detections))


run(job, snakemake)
