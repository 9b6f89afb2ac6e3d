# What all rules share: the config, the plans of runs, and the functions that describe a job.
#
# A job's files lie in `results/cache/<rule>/<key>/`, where the key is the hash of its settings and inputs.
# `mocodet.workflow.planning` works those out for a run, and the functions below hand them to the rules.

import re
import sys
from functools import cache
from pathlib import Path

import joblib
from snakemake.exceptions import WorkflowError
from snakemake.settings.types import DeploymentMethod

from mocodet.core.errors import InputError
from mocodet.core.machine import free_memory
from mocodet.core.registry import location_of
from mocodet.jobs import warm
from mocodet.jobs.cache import CACHE, as_json
from mocodet.jobs.events import Event
from mocodet.jobs.job import JOBS
from mocodet.jobs.pictures import shard_memory
from mocodet.jobs.spec import Spec
from mocodet.workflow.code import HOME, PACKAGE, code_digest
from mocodet.workflow.config import load_config
from mocodet.workflow.planning.downloads import missing_models, needs_images
from mocodet.workflow.planning.plan import Plan

ENVIRONMENT = str(HOME / "envs/mocodet.yaml")
WITH_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
LARGEST_JOB_MB = 4000
SPECS = {}  # of the jobs of all plans, by folder


def checked(function, *arguments):
    """Have Snakemake report a user's mistake as a message."""
    try:
        return function(*arguments)
    except InputError as error:
        Event("fault", str(error)).announce()
        raise WorkflowError(str(error)) from None


CONFIG = checked(load_config, config)


wildcard_constraints:
    run="|".join(map(re.escape, CONFIG.names)),
    table="|".join(map(re.escape, CONFIG.tables)),
    key="[0-9a-f]{16}",
    item="[a-z0-9_-]+",  # a class, a shard, or `all`
    target="[a-z0-9-]+",


# Snakemake believes `--cores` and knows no limit to memory. These hold the jobs that run on this machine to
# what it has. Being local, they do not count for jobs that are submitted to a cluster.
resource_scopes:
    cpus="local",
    megabytes="local",


if workflow.is_main_process:
    LIMITS = {"downloads": 1, "cpus": joblib.cpu_count()}
    if "mem_mb" not in workflow.global_resources:
        LIMITS["megabytes"] = max(free_memory() // 10**6, LARGEST_JOB_MB)
    for resource, amount in LIMITS.items():
        if resource not in workflow.global_resources:
            workflow.register_resource(resource, amount)


@cache
def plan_of(name):
    """A run's plan. It needs the data, so anything missing is downloaded first."""
    run = checked(CONFIG.run, name)
    if needs_images(run) or checked(missing_models, run, CONFIG.downloads):
        Path(rules.download.output[0].format(run=name)).unlink(missing_ok=True)
        checkpoints.download.get(run=name)
    plan = checked(Plan, run)
    for stage in {folder.parent.name for folder in plan.planner.specs}:
        if set(getattr(rules, stage).input.keys()) != JOBS[stage].input_names():
            raise WorkflowError(f"the rule {stage} must list the inputs {sorted(JOBS[stage].input_names())}")
    SPECS.update(plan.planner.specs)
    return plan


@cache
def saved_spec(folder):
    """A folder is made only when one of its jobs is needed. On a cluster, a job finds its spec there."""
    if folder not in SPECS:
        return Spec.read(folder)
    SPECS[folder].save(folder)
    return SPECS[folder]


def spec_of(wildcards):
    return saved_spec(Path(CACHE, wildcards.stage, wildcards.key))


def tracked(files):
    """Of the files that one job makes for a batch of classes, Snakemake knows only the first."""
    if isinstance(files, str):
        return files
    paths = map(Path, files)
    return [str(path) for path in paths if path.parent not in SPECS or SPECS[path.parent].batch(path.stem)]


def planned(name):
    """The file or files that the plan gives a job as its input `name`."""
    return lambda wildcards: tracked(spec_of(wildcards).files(name, wildcards.item))


def cached(stage):
    """The output of a rule that extends `job`."""
    return f"{CACHE}/{{stage,{stage}}}/{{key}}/{{item}}.h5"


def section(name):
    """A job's settings, which come from this section of config.yaml."""
    return lambda wildcards: {name: spec_of(wildcards).settings}


def limits(megabytes, minutes, cpus=1):
    """Memory and time well above what VOC 2007 takes. Each retry doubles them."""

    def memory(wildcards, attempt):
        return (megabytes(wildcards) if callable(megabytes) else megabytes) * 2 ** (attempt - 1)

    def runtime(wildcards, attempt):
        batch = len(spec_of(wildcards).batch(wildcards.item)) if wildcards.get("item") else 1
        return batch * (minutes(wildcards) if callable(minutes) else minutes) * 2 ** (attempt - 1)

    return {"cpus": cpus, "megabytes": memory, "mem_mb": memory, "runtime": runtime}


def scan_megabytes(wildcards):
    return 500 + shard_memory(wildcards.item) // 10**6  # on a cluster, Snakemake runs in the job too


def training_megabytes(wildcards):
    return 2500 + max(map(shard_memory, spec_of(wildcards).settings["shards"])) // 10**6


def cores_for(threads):
    return min(threads, joblib.cpu_count()) if workflow.local_exec else threads


def heads_threads(wildcards):
    return cores_for(spec_of(wildcards).settings["folds"])


def heads_megabytes(wildcards):
    return spec_of(wildcards).job(JOBS["heads"], wildcards.item).memory() // 10**6


def heads_minutes(wildcards):
    return 15 + spec_of(wildcards).settings["steps"] // 60


def code(wildcards):
    """The digest of the job's code. Snakemake reruns a job whose params change."""
    job = spec_of(wildcards).job(JOBS[wildcards.stage], wildcards.item)
    return code_digest(type(job), *job.looked_up())


def script(kind, output):
    """The start of the command for a job of this kind. Snakemake's `script:` fails on a path with a space."""
    python = "python" if WITH_CONDA else sys.executable
    return [python, str(HOME / "scripts/job.py"), str(PACKAGE.parent), location_of(kind), output[0]]


def start_warm_jobs():
    """Forks are safe on Linux alone, and a conda environment has other libraries than this one."""
    if sys.platform == "linux" and not WITH_CONDA:
        warm.start()


# Params that take `output` do not count as a job's settings, so a moved environment reruns nothing.
def cached_command(wildcards, output):
    return script(JOBS[wildcards.stage], output)


def command(kind):
    """For a job outside the cache, whose record is its rule's param `record`."""
    return lambda wildcards, output: script(kind, output)
