"""Freeing what no run uses of the cache."""

import logging
from contextlib import suppress
from pathlib import Path

from mocodet.core.errors import InputError
from mocodet.jobs.cache import CACHE, as_json, digests_in, prune
from mocodet.jobs.job import Job
from mocodet.workflow.config import Run
from mocodet.workflow.delivery.deliver import DELIVERED_PLAN
from mocodet.workflow.launch import locked
from mocodet.workflow.planning.plan import Plan

log = logging.getLogger(__name__)


def asked_for() -> dict[str, Path]:
    """The runs that have been asked for, with the file of the plan that each then had."""
    folder = Path(CACHE, "runs")
    return {
        file.relative_to(folder).as_posix().removesuffix(".json"): file for file in folder.rglob("*.json")
    }


class PruneJob(Job):
    """It keeps what made the files in `results/`, and what runs need as last asked for and as they are."""

    name = "prune"

    runs: dict[str, dict]  # today's settings of the runs that have been asked for

    def run(self, out: Path) -> None:
        with locked():
            plans = [file.read_text() for file in Path("results").glob(f"*/{DELIVERED_PLAN}")]
            for name, file in asked_for().items():
                if name in self.runs or Path("results", name).exists():
                    plans.append(file.read_text())
            for settings in self.runs.values():
                with suppress(InputError):  # such as without the --configfile that names its data
                    plans.append(as_json(Plan(Run(**settings)).record))
            for path in prune(digests_in("".join(plans))):
                log.info("deleted %s", path)
        out.touch()
