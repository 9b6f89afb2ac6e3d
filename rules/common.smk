# The config, and the functions through which rules find their files.
#
# `mocodet.workflow.planning.plan` decides which files each stage of a run needs, and saves that in the stage's
# folder, `results/cache/<stage>/<key>/settings.json`. `needs` hands it to the rule.

import json
import re
from functools import cache
from pathlib import Path

import joblib
import psutil
from snakemake.exceptions import WorkflowError

from mocodet.core.errors import InputError
from mocodet.metrics.protocols import PROTOCOLS
from mocodet.jobs.cache import CACHE, read_spec
from mocodet.workflow.code import HOME, code_digest
from mocodet.workflow.config import load_config
from mocodet.workflow.planning.inputs import missing_models, needs_images
from mocodet.jobs.pictures import shard_memory
from mocodet.workflow.planning.plan import Plan

ENVIRONMENT = str(HOME / "envs/mocodet.yaml")
JOB_MB = 4000
TRAINING_MB = 2500  # beside the scan of an image


def checked(function, *arguments):
    """Have Snakemake report a user's mistake as a message."""
    try:
        return function(*arguments)
    except InputError as error:
        raise WorkflowError(str(error)) from None


CONFIG = checked(load_config, config)


wildcard_constraints:
    run="|".join(map(re.escape, CONFIG.runs)),
    table="|".join(map(re.escape, CONFIG.tables)),
    key="[0-9a-f]{16}",
    shard="[0-9a-f]{16}",
    label="[a-z0-9_-]+",
    stage="[a-z0-9-]+",


# Snakemake believes `--cores` and knows no limit to memory. Locally, hold it to what the machine has.
if workflow.is_main_process and workflow.local_exec:
    workflow.register_resource("downloads", 1)  # runs may share a folder
    for resource, amount in (
        ("cpus", joblib.cpu_count()),
        ("mem_mb", max(psutil.virtual_memory().available // 10**6, JOB_MB)),
    ):
        if resource not in workflow.global_resources:
            workflow.register_resource(resource, amount)


def needs(stage):
    def inputs(wildcards):
        files = read_spec(f"{CACHE}/{stage}/{wildcards.key}")["needs"]
        return {
            name: need if isinstance(need, list) else need.format(**wildcards) for name, need in files.items()
        }

    return unpack(inputs)


def code(script):
    return code_digest(HOME / "workflow_scripts" / f"{script}.py")


def growing(amount):
    """Megabytes or minutes, well above what VOC 2007 takes. Each retry doubles them."""
    return lambda wildcards, attempt: (amount(wildcards) if callable(amount) else amount) * 2 ** (attempt - 1)


def scan_mb(wildcards):
    return 500 + shard_memory(wildcards.shard) // 10**6  # on a cluster, Snakemake runs in the job too


def training_mb(stage):
    def megabytes(wildcards):
        shards = read_spec(f"{CACHE}/{stage}/{wildcards.key}")["arguments"]["shards"]
        return TRAINING_MB + max(map(shard_memory, shards)) // 10**6

    return megabytes


def runs_measuring(measure):
    names = [name for name, run in CONFIG.runs.items() if PROTOCOLS[run.data.protocol].measure == measure]
    return "|".join(map(re.escape, names)) or "(?!)"


def reported(file):
    return report(file, category="Runs", subcategory="{run}")


def delivered(final, table):
    """What a run leaves. Its first two files are named after its metric."""
    figures = [reported(f"results/{{run}}/{name}") for name in (final, table)]
    others = ["detections.csv", "baseline.csv", "split.csv", "missing_labels.csv", "detector.h5"]
    return figures + [f"results/{{run}}/{name}" for name in others]


@cache
def plan_of(name):
    """A run's plan. It needs the data, so anything missing is downloaded first."""
    run = CONFIG.runs[name]
    if needs_images(run) or checked(missing_models, run, CONFIG.downloads):
        Path(rules.download.output[0].format(run=name)).unlink(missing_ok=True)
        checkpoints.download.get(run=name)
    return checked(Plan, name, run)


def stamp(wildcards):
    return plan_of(wildcards.run).stamp


def conclusion(wildcards):
    """Walk the checkpoints up to the first that says stop, and name what the results are made from."""
    plan, done, kept = plan_of(wildcards.run), 0, 0
    for done, file in enumerate(plan.decisions, 1):
        checkpoints.decide.get(key=Path(file).parent.name)
        decision = json.loads(Path(file).read_bytes())
        kept = decision["kept"]
        if not decision["go_on"]:
            break
    return plan.delivery(done, kept) | {"kept": kept}


def concluded_files(wildcards):
    return flatten([files for name, files in conclusion(wildcards).items() if name != "kept"])


def stage_files(wildcards):
    targets = plan_of(wildcards.run).targets
    if wildcards.stage not in targets:
        raise WorkflowError(f"{wildcards.run} has no stage {wildcards.stage}; it has {', '.join(targets)}")
    return targets[wildcards.stage]


def variants(table):
    return {f"tables/{table}/{name}": variant for name, variant in CONFIG.tables[table].variants.items()}


def is_hand_made(table):
    return not any(CONFIG.runs[run].learned.enabled for run in variants(table))


def table_sources(wildcards):
    return [
        (
            rules.conclude.output[0].format(run=run)
            if variant.stage == "final"
            else checked(plan_of(run).step, variant.stage)
        )
        for run, variant in variants(wildcards.table).items()
    ]


def table_stamps(wildcards):
    return [plan_of(run).stamp for run in variants(wildcards.table)]


def table_arguments(wildcards):
    first = plan_of(next(iter(variants(wildcards.table))))
    files = {"images": first.inputs.images, "boxes": first.inputs.test_boxes}
    return {
        "table": CONFIG.tables[wildcards.table].model_dump(),
        "protocol": first.run.data.protocol,
        **files,
    }


def plans_in_use(_):
    """Of every run that has been asked for and is still in the config, or still has results."""
    saved = {
        str(file.relative_to(f"{CACHE}/runs"))[:-5]: str(file) for file in Path(CACHE, "runs").rglob("*.json")
    }
    orphans = [
        file for name, file in saved.items() if name not in CONFIG.runs and Path("results", name).exists()
    ]
    return orphans + [checked(Plan, name, CONFIG.runs[name]).stamp for name in saved if name in CONFIG.runs]
