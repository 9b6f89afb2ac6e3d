# What users ask for: a run's results, one of its stages, or a smaller cache.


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
