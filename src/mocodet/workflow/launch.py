"""Running the workflow for a command: one at a time, with its progress, and with a fault as one line."""

import fcntl
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from mocodet.core.errors import InputError
from mocodet.jobs.cache import CACHE
from mocodet.jobs.events import FOLLOWED, Event
from mocodet.workflow.code import HOME
from mocodet.workflow.progress.display import Display
from mocodet.workflow.progress.forecast import Forecast


@contextmanager
def locked() -> Iterator[int]:
    """Wait until no other command works in this folder's cache. The lock's descriptor is yielded.

    The system frees the lock when its holders end, however they do, so a kill leaves nothing to unlock.
    """
    Path(CACHE).mkdir(parents=True, exist_ok=True)
    with Path(CACHE, "lock").open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print(
                "Waiting for another mocodet command that works in this folder", file=sys.stderr, flush=True
            )
            fcntl.flock(file, fcntl.LOCK_EX)
        except OSError:  # a file system without locks
            pass
        yield file.fileno()


def launch(
    targets: Sequence[Path], cores: int, log: Path, lock: int | None = None, forecast: Forecast | None = None
) -> None:
    """Make `targets` on this machine. Outputs are atomic, so the same call goes on after any interruption.

    Snakemake holds the `lock` too, as it may outlive this process. Without a `forecast`, the progress
    shows only the stage.
    """
    command = [sys.executable, "-P", "-m", "snakemake", "--snakefile", str(HOME / "Snakefile"), "--nolock"]
    command += ["--workflow-profile", str(HOME / "profiles/default"), "--logger", "mocodet"]
    command += ["--cores", str(cores), "--", *map(str, targets)]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SNAKEMAKE_")}
    with (
        log.open("wb") as file,
        Display(forecast) as display,
        subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=file,
            env=environment | {FOLLOWED: "1"},
            pass_fds=[] if lock is None else [lock],
            encoding="utf-8",
            errors="replace",
        ) as process,
    ):
        try:
            trouble = _follow(filter(None, map(Event.parse, process.stdout or ())), display)
        except BaseException:  # such as Ctrl-C, which Snakemake has got too if it came from the terminal
            process.terminate()
            process.communicate()
            raise
        if not process.wait():
            display.finish()
    if process.returncode and trouble and trouble.kind == "fault":
        raise InputError(trouble.text)
    if process.returncode:
        raise RuntimeError(f"{trouble.text if trouble else 'the workflow failed'}; {log} has more")


def _follow(events: Iterable[Event], display: Display) -> Event | None:
    """Show the progress, and return the first fault or failure."""
    trouble = None
    for event in events:
        if event.kind in ("fault", "failure"):
            trouble = trouble or event
        else:
            display.note(event)
    return trouble
