"""Running the workflow for `mocodet train`: a saved run, its progress, and faults in one line."""

import errno
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TextIO

import yaml

from mocodet.core.errors import InputError
from mocodet.core.files import write_text
from mocodet.workflow.code import HOME
from mocodet.workflow.config import Config, load_config, merge, saved_runs
from mocodet.workflow.job import CRASH, FAULT

QUIET_SECONDS = 15  # between two lines of progress
_JOB_LINE = re.compile(r"\d\d:\d\d:\d\d (\w+)( .*?): (.*)")
_VERDICTS = {"evaluate", "decide", "class_context", "topic_context"}


def saved_settings(name: str) -> dict[str, Any]:
    file = _config_file(name)
    return (file.exists() and saved_runs(file).get(name)) or {}


def with_run(name: str, settings: Mapping[str, Any]) -> Config:
    """The config as it will be once the run is saved."""
    return load_config({}, {name: merge(saved_settings(name), settings)})


def save_run(name: str, settings: Mapping[str, Any]) -> None:
    """The Snakefile finds the run in its folder. Settings that were added there by hand stay."""
    if (merged := merge(saved := saved_settings(name), settings)) != saved:
        advice = (
            f"# Any setting of mocodet's config.yaml can be added here. Snakefile: {HOME / 'Snakefile'}\n"
        )
        write_text(_config_file(name), advice + yaml.safe_dump({"runs": {name: merged}}, allow_unicode=True))


def launch(targets: Sequence[Path], cores: int, log: Path) -> None:
    """Outputs are atomic, so no lock is taken: the same command goes on after any interruption."""
    command = [sys.executable, "-m", "snakemake", "--snakefile", HOME / "Snakefile", "--nolock"]
    command += ["--workflow-profile", HOME / "profiles/default", "--cores", str(cores), "--", *targets]
    output = {
        "stdout": subprocess.PIPE,
        "stderr": subprocess.STDOUT,
        "encoding": "utf-8",
        "errors": "replace",
    }
    with subprocess.Popen(command, **output) as process:  # type: ignore[call-overload]
        try:
            with log.open("w", buffering=1, encoding="utf-8") as file:
                fault = _follow(process.stdout, file)
        except OSError:
            process.terminate()
            process.communicate()
            raise
    if process.returncode:
        raise fault or RuntimeError(f"the workflow failed; {log} has its output")


def _follow(lines: Iterable[str], log: TextIO) -> Exception | None:
    """Show the progress in Snakemake's output, and return the first fault that it names."""
    start = shown = time.monotonic()
    faults: list[Exception] = []
    previous = ""
    for line in lines:
        log.write(line)
        text, urgent = "", False
        if os.strerror(errno.ENOSPC) in line:
            faults.append(OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), "results"))
        elif previous.startswith("WorkflowError"):
            faults.append(InputError(line.strip()))
        elif job := _JOB_LINE.match(line):
            rule, subject, message = job.groups()
            if message.startswith(FAULT):
                faults.append(InputError(message.removeprefix(FAULT)))
            elif message.startswith(CRASH):
                faults.append(RuntimeError(f"{rule}: {message}; {log.name} has more"))
            elif urgent := rule in _VERDICTS:
                text = message
            else:
                text = f"{rule.replace('_', ' ')}{re.sub(r' [0-9a-f]{16}', '', subject)}: {message}"
        elif finished := re.search(r"^Finished .*Rule: (\w+)", previous):
            text = f"{finished[1].replace('_', ' ')}: {line.partition(' (')[0]} so far"
        if text and (urgent or time.monotonic() - shown > QUIET_SECONDS):
            shown = time.monotonic()
            print("{:3}:{:02}".format(*divmod(int(shown - start), 60)), text, file=sys.stderr, flush=True)
        previous = line
    return faults[0] if faults else None


def _config_file(name: str) -> Path:
    return Path("results", name, "config.yaml")
