from pathlib import Path

from mocodet.core import hdf5
from mocodet.settings import Architecture
from mocodet.workflow.job import run
from mocodet.workflow.training import open_trainer


def job(out: Path, label: str, architecture: Architecture, **data):
    hdf5.save(out, cache=open_trainer("roots", label, **data).roots(label, architecture))


run(job, snakemake)
