# The papers' tables and our own, as `tables.yaml` defines them.


rule tables:
    """All but those that need the extra `learned`."""
    input:
        expand("results/tables/{table}.csv", table=filter(is_hand_made, CONFIG.tables)),


rule tabulate_variants:
    """Score a table's variants on their test split, and resample its images."""
    input:
        sources=table_sources,
        plans=table_stamps,
    output:
        report("results/tables/{table}.csv", category="Tables", subcategory="{table}"),
        report("results/tables/{table}.png", category="Tables", subcategory="{table}"),
    log:
        "results/cache/conclusions/{table}.table.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        cpus=1,
        mem_mb=growing(2000),
        runtime=growing(15),
    params:
        arguments=table_arguments,
        code=code("tabulate_variants"),
    script:
        "../workflow_scripts/tabulate_variants.py"
