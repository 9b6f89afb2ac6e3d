# The papers' tables and our own, as `tables.yaml` defines them.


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
