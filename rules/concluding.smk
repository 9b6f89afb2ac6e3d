# The functions of deliver.smk and tables.smk.

from mocodet.evolve.decision import Decision
from mocodet.core.protocols import PROTOCOLS
from mocodet.workflow.delivery.comparison import TableJob
from mocodet.workflow.delivery.conclusion import ConclusionJob
from mocodet.workflow.delivery.deliver import DETECTOR, REPORT, TABLES, DeliveryJob, ReportJob, delivered
from mocodet.workflow.delivery.links import StageJob
from mocodet.workflow.delivery.pruning import PruneJob, asked_for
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
    return tracked(plan_of(wildcards.run).record.results(*walk(wildcards)))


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
    return tracked(targets[wildcards.target])


def download_record(wildcards):
    return as_json(DownloadJob(settings=CONFIG.run(wildcards.run).model_dump(), downloads=CONFIG.downloads))


def prune_record(wildcards):
    runs = {name: CONFIG.runs[name] for name in asked_for() if name in CONFIG.runs}
    return PruneJob(
        runs={name: run.model_dump(exclude_defaults=True) for name, run in runs.items()}
    ).model_dump_json()


def variants(table):
    return {f"tables/{table}/{name}": variant for name, variant in CONFIG.tables[table].variants.items()}


def is_hand_made(table):
    return not any(
        run.learned.enabled or run.baseline.source == "dense" for run in map(CONFIG.run, variants(table))
    )


def table_sources(wildcards):
    sources = []
    for run, variant in variants(wildcards.table).items():
        if variant.stage == "final":
            sources.append(rules.conclusion.output[0].format(run=run))
        else:
            sources.append(str(checked(plan_of(run).step, variant.stage)))
    return sources


def table_plans(wildcards):
    return list(map(saved_plan, variants(wildcards.table)))


def table_record(wildcards):
    first = next(iter(variants(wildcards.table)))
    inputs = plan_of(first).record.inputs
    job = TableJob(
        sources=table_sources(wildcards),
        plans=table_plans(wildcards),
        table=CONFIG.tables[wildcards.table],
        labels=inputs.scored,
        boxes=inputs.test_boxes,
        protocol=CONFIG.runs[first].data.protocol,
    )
    return job.model_dump_json()
