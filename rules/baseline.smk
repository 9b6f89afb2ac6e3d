# The data, and the baseline's one scan of it.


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
        settings=lambda wildcards: CONFIG.runs[wildcards.run].model_dump(),
        downloads=CONFIG.downloads.model_dump(),
    script:
        "../workflow_scripts/download.py"


rule scan:
    """Score a shard of images with every class's DPM: detections, candidates and response maps."""
    input:
        needs("scan"),
    output:
        "results/cache/scan/{key}/{shard}.h5",
    log:
        "results/cache/scan/{key}/{shard}.log",
    benchmark:
        "results/cache/scan/{key}/{shard}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        cpus=1,
        mem_mb=growing(scan_mb),
        runtime=growing(30),
    params:
        code=code("scan"),
    script:
        "../workflow_scripts/scan.py"


rule take_detections:
    """In place of the scan: another detector's boxes as candidates."""
    input:
        needs("taken"),
    output:
        "results/cache/taken/{key}/{shard}.h5",
    log:
        "results/cache/taken/{key}/{shard}.log",
    benchmark:
        "results/cache/taken/{key}/{shard}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        cpus=1,
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        code=code("take_detections"),
    script:
        "../workflow_scripts/take_detections.py"


rule gather_candidates:
    """Collect a class's candidates and detections from all shards."""
    input:
        needs("candidates"),
    output:
        "results/cache/candidates/{key}/{label}.h5",
    log:
        "results/cache/candidates/{key}/{label}.log",
    benchmark:
        "results/cache/candidates/{key}/{label}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        cpus=1,
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        code=code("gather_candidates"),
    script:
        "../workflow_scripts/gather_candidates.py"


rule calibrate:
    """Label the training candidates, and turn the baseline's scores into logits."""
    input:
        needs("calibration"),
    output:
        "results/cache/calibration/{key}/{label}.h5",
    log:
        "results/cache/calibration/{key}/{label}.log",
    benchmark:
        "results/cache/calibration/{key}/{label}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        cpus=1,
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        code=code("calibrate"),
    script:
        "../workflow_scripts/calibrate.py"
