# The papers' tables and our own, as `tables.yaml` defines them.


rule tables:
    input:
        expand("results/tables/{table}.csv", table=CONFIG.tables),


rule tabulate_variants:
    """Score a table's variants on their test split, and resample its images."""
    input:
        sources=table_sources,
        plans=table_stamps,
    output:
        "results/tables/{table}.csv",
        "results/tables/{table}.png",
    log:
        "results/cache/conclusions/{table}.table.log",
    conda:
        ENVIRONMENT
    resources:
        **asks(2000, minutes=15),
    params:
        arguments=table_arguments,
        code=code("tabulate_variants"),
    script:
        "../workflow_scripts/tabulate_variants.py"
