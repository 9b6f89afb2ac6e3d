from pathlib import Path

from mocodet.workflow.delivery.conclusion import Conclusion
from mocodet.workflow.delivery.deliver import deliver
from mocodet.workflow.job import run


def job(out: Path, conclusion: Path, plan: Path):
    deliver(out.parent, Conclusion(conclusion, plan))


run(job, snakemake, conclusion=snakemake.input.conclusion, plan=snakemake.input.plan)
