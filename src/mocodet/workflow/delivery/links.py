"""A run's folder leads to its files in the cache: `results/voc07/iteration-1/fusion` is a link."""

import logging
import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from mocodet.core.files import write_text
from mocodet.jobs.cache import as_json
from mocodet.jobs.job import Job
from mocodet.workflow.planning.record import Record

log = logging.getLogger(__name__)

PHASE = re.compile(r"baseline|iteration-\d+|finish")


class StageJob(Job):
    """Lists one stage's files, and links to that stage and to those before it."""

    name = "stage"

    plan: Path
    stage: str

    def run(self, out: Path) -> None:
        record = Record.read(self.plan)
        names = list(record.targets)
        link_stages(out.parent, record, names[: names.index(self.stage) + 1])
        write_text(out, as_json(record.targets[self.stage]))


def link_stages(folder: Path, record: Record, stages: Iterable[str]) -> None:
    """Those of the stages that have run. Of two with one place, the later takes it."""
    for stage in stages:
        # A job's times stay when its output is freed.
        if all(file.exists() or file.with_suffix(".tsv").exists() for file in record.targets[stage]):
            link, target = folder / record.links[stage], record.targets[stage][0].parent
            link.parent.mkdir(exist_ok=True)
            _remove(link)
            try:
                link.symlink_to(os.path.relpath(target, link.parent), target_is_directory=True)
            except OSError as error:  # some file systems have no links, and the results need none
                log.warning("%s cannot lead to %s: %s", link, target, error.strerror)


def unlink_stages(folder: Path, figures: str) -> None:
    """Remove the links of an earlier time, and the files called `figures`. What users put there stays."""
    for phase in _phases(folder):
        (phase / figures).unlink(missing_ok=True)
        for path in list(phase.iterdir()):
            _remove(path)
        if not any(phase.iterdir()):
            phase.rmdir()


def unlink_missing(folder: Path) -> None:
    """Remove the links to what the cache no longer has."""
    for phase in _phases(folder):
        for path in list(phase.iterdir()):
            if not path.exists():
                _remove(path)


def _phases(folder: Path) -> list[Path]:
    return [path for path in folder.glob("*") if path.is_dir() and PHASE.fullmatch(path.name)]


def _remove(link: Path) -> None:
    if link.is_symlink():
        if "cache" in link.readlink().parts:
            link.unlink()
    elif (link / "settings.json").exists():  # what copying has made of a link
        shutil.rmtree(link)
