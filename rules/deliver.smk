# What users ask for: a run's results, one of its stages, or a smaller cache.


rule assemble_detector:
    """Put the stages that were kept into one file."""
    input:
        needs("detector"),
    output:
        "results/cache/detector/{key}/all.h5",
    log:
        "results/cache/detector/{key}/all.log",
    benchmark:
        "results/cache/detector/{key}/all.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        cpus=1,
        mem_mb=growing(2000),
        runtime=growing(5),
    params:
        code=code("assemble_detector"),
    script:
        "../workflow_scripts/assemble_detector.py"


rule conclude:
    """The one rule that walks the checkpoints.

    Its output is temporary, so that whenever the plan has changed, `deliver` asks for the walk again.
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
        content=conclusion,
    script:
        "../workflow_scripts/list_files.py"


rule write_report:
    """Show what happened, in one HTML file."""
    input:
        conclusion=rules.conclude.output[0],
        plan=stamp,
    output:
        reported("results/{run}/report.html"),
    log:
        "results/cache/conclusions/{run}.report.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        cpus=1,
        mem_mb=growing(JOB_MB),
        runtime=growing(10),
    script:
        "../workflow_scripts/write_report.py"


rule deliver:
    """Score the test images, and write the run's results."""
    input:
        conclusion=rules.conclude.output[0],
        plan=stamp,
        page=rules.write_report.output[0],
    output:
        delivered("final_map.txt", "ap.csv"),
    log:
        "results/cache/conclusions/{run}.deliver.log",
    wildcard_constraints:
        run=runs_measuring("mAP"),
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../workflow_scripts/deliver.py"


use rule deliver as deliver_miss_rate with:
    output:
        delivered("final_miss_rate.txt", "miss_rate.csv"),
    wildcard_constraints:
        run=runs_measuring("miss rate"),


rule stage:
    """Run up to one stage, such as `results/voc07/selection-1.stage`, and list its files."""
    input:
        files=stage_files,
        plan=stamp,
    output:
        "results/{run}/{stage}.stage",
    log:
        "results/cache/conclusions/{run}.{stage}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        content=stage_files,
    script:
        "../workflow_scripts/list_files.py"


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
        plans=plans_in_use,
    script:
        "../workflow_scripts/prune.py"
