from pathlib import Path

from mocodet import hdf5
from mocodet.rows import Candidates, Detections
from mocodet.workflow.job import run
from mocodet.workflow.shards import class_groups, gather


def job(out: Path, label: str, scan: list[Path]):
    groups = class_groups(scan, label)
    candidates = gather(groups, "candidates", Candidates)
    hdf5.save(out, candidates=candidates, detections=gather(groups, "detections", Detections))


run(job, snakemake)
