"""Freeing the cache: what no run uses, what a finished run can do without, or all that runs have in it."""

import json
import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from mocodet.core.errors import InputError
from mocodet.core.protocols import PROTOCOLS
from mocodet.jobs.cache import CACHE, as_json, digest_of, digests_in, is_scratch, prune
from mocodet.jobs.job import Job
from mocodet.workflow.config import Run
from mocodet.workflow.delivery.deliver import DELIVERED_PLAN, REPORT, delivered
from mocodet.workflow.delivery.links import unlink_missing
from mocodet.workflow.launch import locked
from mocodet.workflow.planning.plan import Plan
from mocodet.workflow.planning.record import Record, record_path
from mocodet.workflow.saved import saved_names

log = logging.getLogger(__name__)

# The rules whose outputs take nine tenths of the cache. No detector is made from them, and from the
# baseline's model they can be made again.
BULKY = {
    "roots",
    "parts",
    "scan",
    "dense_scan",
    "descriptors",
    "fisher",
    "pooling",
    "maps",
    "store",
    "part_store",
}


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
            used = {None, *digests_in("".join(plans))}
            for path in prune(lambda path: is_scratch(path) or digest_of(path) not in used):
                log.info("deleted %s", path)
        out.touch()


def listed_by(names: Iterable[str]) -> set[str]:
    """The digests in these runs' plans, as they were last asked for and as they were delivered."""
    files = [file for name in names for file in (record_path(name), _delivered_plan(name))]
    return digests_in("".join(file.read_text() for file in files if file.exists()))


def is_delivered(name: str, plan: Record) -> bool:
    """Whether the run's results are whole, and were made from this plan. That needs no cache."""
    saved, protocol = _delivered_plan(name), PROTOCOLS[plan.run["data"]["protocol"]]
    if not all(file.exists() for file in [saved, *map(saved.with_name, delivered(protocol))]):
        return False
    # They are written in this order, so an interrupted delivery breaks it.
    times = [saved.with_name(own).stat().st_mtime for own in (REPORT, DELIVERED_PLAN, protocol.final_file)]
    return times == sorted(times) and json.loads(saved.read_bytes()) == plan.model_dump(mode="json")


def tidy(name: str, earlier: set[str]) -> None:
    """Free a finished run's BULKY files, and what it no longer lists of the `earlier` digests.

    The caller holds the lock. Nothing goes that another run may need, unless `train` has finished that too.
    """
    if not _delivered_plan(name).exists():
        return
    others, own = _planned() - {name}, digests_in(_delivered_plan(name).read_text())
    used = {None, *own, *listed_by(others)}
    idle = own - listed_by(others - {run for run in saved_names() if _is_finished(run)})

    def is_unwanted(path: Path) -> bool:
        if digest_of(path) not in used:
            return digest_of(path) in earlier or path.parent.name in own
        is_bulky = path.suffix == ".h5" and path.parents[1].name in BULKY
        return path.parent.name in idle and (is_bulky or is_scratch(path))

    prune(is_unwanted)


def clean(names: Sequence[str], dry_run: bool = False) -> int:
    """Free what these runs alone have in the cache, or with no `names` all of it. Returns the bytes."""
    if unknown := sorted(set(names) - _planned()):
        raise InputError(f"results/{unknown[0]}: no such run has been trained in this folder")
    if not Path(CACHE).is_dir():
        return 0
    with locked():
        if any(Path(".snakemake/locks").glob("*")):
            raise InputError("Snakemake works in this folder; if it was killed, run `snakemake --unlock`")
        own = listed_by(names) - listed_by(_planned() - set(names))

        def is_unwanted(path: Path) -> bool:
            return digest_of(path) in own if names else bool(digest_of(path)) or is_scratch(path)

        sizes = prune(is_unwanted, dry_run)
        for name in () if dry_run else _planned():
            unlink_missing(Path("results", name))
    return sum(sizes.values())


def _delivered_plan(name: str) -> Path:
    return Path("results", name, DELIVERED_PLAN)


def _planned() -> set[str]:
    """The runs that have been asked for or delivered."""
    return {*asked_for(), *(file.parent.name for file in Path("results").glob(f"*/{DELIVERED_PLAN}"))}


def _is_finished(name: str) -> bool:
    asked, made = record_path(name), _delivered_plan(name)
    return asked.exists() and made.exists() and asked.read_bytes() == made.read_bytes()
