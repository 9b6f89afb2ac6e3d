# After the last iteration that is kept.


rule refine_boxes:
    """Move each candidate's box, before suppression."""
    input:
        needs("refinement"),
    output:
        "results/cache/refinement/{key}/{label}.h5",
    log:
        "results/cache/refinement/{key}/{label}.log",
    benchmark:
        "results/cache/refinement/{key}/{label}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        cpus=1,
        mem_mb=growing(2500),
        runtime=growing(5),
    params:
        code=code("refine_boxes"),
    script:
        "../workflow_scripts/refine_boxes.py"


rule class_context:
    """Rescore detections from every class's best score in the image."""
    input:
        needs("class-context"),
    output:
        "results/cache/class-context/{key}/all.h5",
    log:
        "results/cache/class-context/{key}/all.log",
    benchmark:
        "results/cache/class-context/{key}/all.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        cpus=1,
        mem_mb=growing(2000),
        runtime=growing(5),
    params:
        code=code("class_context"),
    script:
        "../workflow_scripts/class_context.py"


rule topic_context:
    """Rescore detections from the image's mixture of LDA topics."""
    input:
        needs("topic-context"),
    output:
        "results/cache/topic-context/{key}/all.h5",
    log:
        "results/cache/topic-context/{key}/all.log",
    benchmark:
        "results/cache/topic-context/{key}/all.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        cpus=1,
        mem_mb=growing(2000),
        runtime=growing(5),
    params:
        code=code("topic_context"),
    script:
        "../workflow_scripts/topic_context.py"


rule fit_probabilities:
    """Calibrate the final scores."""
    input:
        needs("probability"),
    output:
        "results/cache/probability/{key}/all.h5",
    log:
        "results/cache/probability/{key}/all.log",
    benchmark:
        "results/cache/probability/{key}/all.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        cpus=1,
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        code=code("fit_probabilities"),
    script:
        "../workflow_scripts/fit_probabilities.py"
