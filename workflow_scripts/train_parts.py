from pathlib import Path

from mocodet.baselines.dpm.model import Model
from mocodet.core import hdf5
from mocodet.workflow.job import run
from mocodet.workflow.training import open_trainer


def job(out: Path, label: str, previous: Path, parts: int, **data):
    roots = hdf5.load(previous, "cache/model", Model)
    hdf5.save(out, cache=open_trainer("parts", label, **data).parts(roots, parts))


run(job, snakemake)
