# What users ask for: a run's results, one of its stages, or a smaller cache.

from mocodet.evolve.decision import Decision
from mocodet.metrics.protocols import PROTOCOLS
from mocodet.workflow.delivery.conclusion import ConclusionJob
from mocodet.workflow.delivery.deliver import DETECTOR, REPORT, TABLES, DeliveryJob, delivered
from mocodet.workflow.delivery.links import StageJob
from mocodet.workflow.delivery.pruning import PruneJob, asked_for
from mocodet.workflow.delivery.report import ReportJob
from mocodet.workflow.planning.downloads import DownloadJob


@cache
def saved_plan(name):
    """A file that is newer than the results if the plan has changed, or if some of them were deleted."""
    file = plan_of(name).save(name)
    final, *others = (
        Path("results", name, own) for own in delivered(PROTOCOLS[CONFIG.run(name).data.protocol])
    )
    if workflow.is_main_process and final.exists() and not all(own.exists() for own in others):
        file.touch()
    return str(file)


def plan_file(wildcards):
    return saved_plan(wildcards.run)


def walk(wildcards):
    """Go through the checkpoints up to the first that says stop: how many there were, and what is kept."""
    done = kept = 0
    for done, file in enumerate(plan_of(wildcards.run).record.decisions, 1):
        checkpoints.decision.get(stage="decision", key=file.parent.name, item=file.stem)
        decision = Decision.read(file)
        kept = decision.kept
        if not decision.go_on:
            break
    return done, kept


def concluded_files(wildcards):
    return list(map(str, plan_of(wildcards.run).record.results(*walk(wildcards))))


def conclusion_record(wildcards):
    done, kept = walk(wildcards)
    return as_json(ConclusionJob(plan=plan_file(wildcards), done=done, kept=kept))


def concluded(wildcards):
    """The record of a job that reads only the conclusion."""
    return as_json({"conclusion": rules.conclusion.output[0].format(run=wildcards.run)})


def runs_measuring(measure):
    """A run whose settings are at fault counts for both measures, so that the fault is what users see."""
    names = [name for name, run in CONFIG.runs.items() if PROTOCOLS[run.data.protocol].measure == measure]
    return "|".join(map(re.escape, [*names, *CONFIG.faults])) or "(?!)"


def result(name):
    """An earlier one stays until the new one is whole."""
    file = update(f"results/{{run}}/{name}")
    return file if name in TABLES or name == DETECTOR else report(file, category="Runs", subcategory="{run}")


def results(protocol):
    return [result(name) for name in delivered(PROTOCOLS[protocol]) if name != REPORT]


def stage_files(wildcards):
    targets = plan_of(wildcards.run).record.targets
    if wildcards.target not in targets:
        raise WorkflowError(f"{wildcards.run} has no stage {wildcards.target}; it has {', '.join(targets)}")
    return list(map(str, targets[wildcards.target]))


def download_record(wildcards):
    return as_json(DownloadJob(settings=CONFIG.run(wildcards.run).model_dump(), downloads=CONFIG.downloads))


def prune_record(wildcards):
    runs = {name: CONFIG.runs[name] for name in asked_for() if name in CONFIG.runs}
    return PruneJob(
        runs={name: run.model_dump(exclude_defaults=True) for name, run in runs.items()}
    ).model_dump_json()


checkpoint download:
    """Fetch VOC 2007 or release 5's models. The folders are not outputs, which Snakemake may delete."""
    output:
        "results/cache/downloads/{run}.done",
    log:
        "results/cache/downloads/{run}.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        downloads=1,
    params:
        command=command(DownloadJob),
        record=download_record,
    shell:
        "{params.command:q} {log:q} {params.record:q}"


rule conclusion:
    """The one rule that walks the checkpoints.

    Its output is temporary, so that whenever the plan has changed, `delivery` asks for the walk again.
    A missing checkpoint alone would not make Snakemake run anything.
    """
    input:
        concluded_files,
    output:
        temp("results/cache/conclusions/{run}.json"),
    log:
        "results/cache/conclusions/{run}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        command=command(ConclusionJob),
        record=conclusion_record,
    shell:
        "{params.command:q} {log:q} {params.record:q}"


rule report:
    """Show what happened, in one HTML file."""
    input:
        conclusion=rules.conclusion.output[0],
        plan=plan_file,
    output:
        result(REPORT),
    log:
        "results/cache/conclusions/{run}.report.log",
    conda:
        ENVIRONMENT
    resources:
        **limits(megabytes=LARGEST_JOB_MB, minutes=10),
    params:
        command=command(ReportJob),
        record=concluded,
    shell:
        "{params.command:q} {log:q} {params.record:q}"


rule delivery:
    """Score the test images, and write the run's results."""
    input:
        conclusion=rules.conclusion.output[0],
        plan=plan_file,
        report=rules.report.output[0],
    output:
        results("voc07"),
    log:
        "results/cache/conclusions/{run}.delivery.log",
    wildcard_constraints:
        run=runs_measuring("mAP"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        command=command(DeliveryJob),
        record=concluded,
    shell:
        "{params.command:q} {log:q} {params.record:q}"


use rule delivery as delivery_of_miss_rate with:
    output:
        results("caltech"),
    wildcard_constraints:
        run=runs_measuring("miss rate"),


rule stage:
    """Run up to one stage, such as `results/voc07/selection-1.stage`, and list its files."""
    input:
        files=stage_files,
        plan=plan_file,
    output:
        "results/{run}/{target}.stage",
    log:
        "results/cache/conclusions/{run}.{target}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        command=command(StageJob),
        record=lambda wildcards: as_json(StageJob(plan=plan_file(wildcards), stage=wildcards.target)),
    shell:
        "{params.command:q} {log:q} {params.record:q}"


rule prune:
    """Delete what no run uses from the cache."""
    output:
        temp("results/cache/pruned"),
    log:
        "results/cache/prune.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        command=command(PruneJob),
        record=prune_record,
    shell:
        "{params.command:q} {log:q} {params.record:q}"
