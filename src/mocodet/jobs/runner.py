"""Running one job in a process of its own."""

import atexit
import gc
import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from pkgutil import resolve_name
from resource import RUSAGE_SELF, getrusage

from mocodet.core.errors import InputError
from mocodet.core.files import write_text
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
    output, progress = Path(out), Event("progress", out, kind.name)
    jobs = {output: kind.model_validate_json(record)} if record else _batch(kind, output)
    title = kind.name
    try:
        Path(log_file).write_bytes(b"")
        for done, (file, job) in enumerate(jobs.items()):
            title = f"{job.name} {job.label}" if isinstance(job, ClassJob) else job.name
            _start_log(title, log_file, _Announcer(progress, done, len(jobs)))
            progress._replace(share=done / len(jobs)).announce()
            with nullcontext() if record else _measured(file.with_suffix(".tsv")):
                job.run(file)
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


def _batch(kind: type[Job], output: Path) -> dict[Path, Job]:
    """A cached job and the others of its batch. It comes last, as Snakemake knows only its output."""
    spec = Spec.read(output.parent)
    return {output.with_stem(item): spec.job(kind, item) for item in reversed(spec.batch(output.stem))}


@contextmanager
def _measured(file: Path) -> Iterator[None]:
    """Write the block's seconds and the process's megabytes, under the names of Snakemake's benchmarks."""
    started, cpu = time.monotonic(), time.process_time()
    yield
    megabytes = getrusage(RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    figures = f"{time.monotonic() - started:.3f}\t{time.process_time() - cpu:.3f}\t{megabytes:.1f}"
    write_text(file, f"s\tcpu_time\tmax_rss\n{figures}\n")


class _Announcer(logging.Handler):
    """Passes on the verdicts and the share that is done. All else is for the log alone."""

    def __init__(self, progress: Event, done: int = 0, batch: int = 1) -> None:
        super().__init__()
        self._progress, self._done, self._batch = progress, done, batch

    def emit(self, record: logging.LogRecord) -> None:
        if hasattr(record, "verdict"):
            Event("verdict", record.getMessage()).announce()
        if hasattr(record, "share"):  # a share of 1 says that the output is there
            self._progress._replace(share=(self._done + min(record.share, 0.99)) / self._batch).announce()


def _start_log(title: str, file: str, announcer: _Announcer) -> None:
    logging.basicConfig(
        format="%(asctime)s {}: %(message)s".format(title.replace("%", "%%")),
        datefmt="%H:%M:%S",
        handlers=[logging.FileHandler(file, "a", "utf-8"), logging.StreamHandler(), announcer],
        force=True,
    )
    log.setLevel(logging.INFO)
