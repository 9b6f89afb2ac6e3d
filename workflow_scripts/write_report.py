from pathlib import Path

from mocodet.workflow.conclusion import Conclusion
from mocodet.workflow.job import run
from mocodet.workflow.report import write_report


def job(out: Path, conclusion: Path, plan: Path):
    write_report(out, Conclusion(conclusion, plan))


run(job, snakemake, conclusion=snakemake.input.conclusion, plan=snakemake.input.plan)
