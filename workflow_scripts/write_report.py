from pathlib import Path

from mocodet.workflow.delivery.conclusion import Conclusion
from mocodet.workflow.delivery.report import write_report
from mocodet.workflow.job import run


def job(out: Path, conclusion: Path, plan: Path):
    write_report(out, Conclusion(conclusion, plan))


run(job, snakemake, conclusion=snakemake.input.conclusion, plan=snakemake.input.plan)
