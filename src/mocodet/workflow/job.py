"""Running a workflow script's `job` function for Snakemake."""

import atexit
import gc
import logging
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import validate_call

from mocodet.core.errors import InputError
from mocodet.core.heap import keep_freed_memory
from mocodet.jobs.cache import read_spec

FAULT, CRASH = "error: ", "unexpected error: "  # start the line that names the cause of a failure


def run(job: Callable[..., None], snakemake: Any, **arguments: Any) -> None:
    """Call `job(out, **inputs, **arguments)`, with `label` or `shard` if the rule has one.

    The arguments of a cached stage come from its `settings.json`, and are converted to the annotated
    types. Progress and errors go to the log and to the terminal. Snakemake limits BLAS and OpenMP to the
    rule's one thread, and the work is shared out by class or shard, so core counts never change a result.
    """
    gc.freeze()  # the libraries hold no garbage, and combing them would outlast a small job
    atexit.register(gc.freeze)
    keep_freed_memory()
    out, wildcards = Path(snakemake.output[0]), dict(snakemake.wildcards.items())
    if "key" in wildcards:
        spec = read_spec(out.parent)
        arguments |= spec["arguments"] | dict(snakemake.input.items())
        if "label" in wildcards:
            arguments["label"] = spec["labels"][wildcards["label"]]
        if "shard" in wildcards:
            arguments["shard"] = wildcards["shard"]

    name = f"{snakemake.rule} {arguments.get('label', out.stem)}".replace("%", "%%")
    handlers: list[logging.Handler] = [
        logging.FileHandler(snakemake.log[0], "w", "utf-8"),
        logging.StreamHandler(),
    ]
    logging.basicConfig(
        format=f"%(asctime)s {name}: %(message)s", datefmt="%H:%M:%S", handlers=handlers, force=True
    )
    log = logging.getLogger("mocodet")
    log.setLevel(logging.INFO)
    try:
        validate_call(job)(out, **arguments)
    except (InputError, OSError) as error:
        log.error("%s%s", FAULT, error)
        sys.exit(1)
    except Exception as error:
        log.exception("%s%r", CRASH, error)
        sys.exit(1)
