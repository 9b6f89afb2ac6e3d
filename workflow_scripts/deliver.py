from pathlib import Path

from mocodet.workflow.config import DataSettings
from mocodet.workflow.deliver import deliver
from mocodet.workflow.job import run


def job(out: Path, conclusion: Path, data: DataSettings):
    deliver(out.parent, conclusion, data)


run(job, snakemake, conclusion=snakemake.input.conclusion, data=snakemake.params.data)
