"""Running one job in the process that Snakemake started for it."""

import atexit
import gc
import logging
from pathlib import Path
from pkgutil import resolve_name

from mocodet.core.errors import InputError
from mocodet.core.heap import keep_freed_memory
from mocodet.jobs.events import Event
from mocodet.jobs.job import ClassJob, Job
from mocodet.jobs.spec import Spec

log = logging.getLogger("mocodet")


def main(location: str, out: str, log_file: str, record: str | None = None) -> int:
    """Run the job whose class is at `location`, and return the exit status.

    Its `record` is JSON; a cached job has it in its folder instead. Snakemake limits BLAS and OpenMP to the
    rule's one thread, and the work is shared out by class or shard, so core counts never change a result.
    """
    kind: type[Job] = resolve_name(location)
    gc.freeze()  # the libraries hold no garbage, and combing them would outlast a small job
    atexit.register(gc.freeze)
    keep_freed_memory()
    output = Path(out)
    job = kind.model_validate_json(record) if record else Spec.read(output.parent).job(kind, output.stem)
    title = f"{job.name} {job.label}" if isinstance(job, ClassJob) else job.name
    progress = Event("progress", out, job.name)
    try:
        _start_log(title, log_file, progress)
        progress.announce()
        job.run(output)
        progress._replace(share=1).announce()
    except InputError as error:
        log.error("error: %s", error)
        Event("fault", str(error)).announce()
    except OSError as error:
        log.error("error: %s", error)
        Event("failure", str(error)).announce()
    except Exception as error:
        log.exception("unexpected error: %r", error)
        Event("failure", f"{title}: unexpected error: {error!r}").announce()
    else:
        return 0
    return 1


class _Announcer(logging.Handler):
    """Passes on the verdicts and the share that is done. All else is for the log alone."""

    def __init__(self, progress: Event) -> None:
        super().__init__()
        self._progress = progress

    def emit(self, record: logging.LogRecord) -> None:
        if hasattr(record, "verdict"):
            Event("verdict", record.getMessage()).announce()
        if hasattr(record, "share"):  # a share of 1 says that the output is there
            self._progress._replace(share=min(record.share, 0.99)).announce()


def _start_log(title: str, file: str, progress: Event) -> None:
    logging.basicConfig(
        format="%(asctime)s {}: %(message)s".format(title.replace("%", "%%")),
        datefmt="%H:%M:%S",
        handlers=[logging.FileHandler(file, "w", "utf-8"), logging.StreamHandler(), _Announcer(progress)],
        force=True,
    )
    log.setLevel(logging.INFO)
