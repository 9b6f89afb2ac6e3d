# The papers' tables and our own, as `tables.yaml` defines them.

from mocodet.workflow.delivery.comparison import TableJob


def variants(table):
    return {f"tables/{table}/{name}": variant for name, variant in CONFIG.tables[table].variants.items()}


def is_hand_made(table):
    return not any(CONFIG.runs[run].learned.enabled for run in variants(table))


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
        table=CONFIG.tables[wildcards.table],
        labels=inputs.scored,
        images=inputs.images,
        boxes=inputs.test_boxes,
        protocol=CONFIG.runs[first].data.protocol,
    )
    return job.model_dump_json()


rule tables:
    """All but those that need the extra `learned`."""
    input:
        expand("results/tables/{table}.csv", table=filter(is_hand_made, CONFIG.tables)),


rule table:
    """Score a table's variants on their test split, and resample its images."""
    input:
        sources=table_sources,
        plans=table_plans,
    output:
        report("results/tables/{table}.csv", category="Tables", subcategory="{table}"),
        report("results/tables/{table}.png", category="Tables", subcategory="{table}"),
    log:
        "results/cache/conclusions/{table}.table.log",
    conda:
        ENVIRONMENT
    resources:
        **limits(megabytes=2000, minutes=15),
    params:
        command=command(TableJob),
        record=table_record,
    shell:
        "{params.command:q} {log:q} {params.record:q}"
