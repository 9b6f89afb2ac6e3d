import logging
from pathlib import Path

from mocodet.jobs.cache import digests_in, prune
from mocodet.workflow.job import run


def job(out: Path, plans: list[Path]):
    for path in prune(digests_in("".join(plan.read_text() for plan in plans))):
        logging.getLogger("mocodet").info("deleted %s", path)
    out.touch()


run(job, snakemake, plans=snakemake.params.plans)
