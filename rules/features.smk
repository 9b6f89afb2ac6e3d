# Image features: the descriptors in f_I, and the appearance classifiers.


rule describe_regions:
    """Describe each candidate's box and its surroundings."""
    input:
        needs("descriptors"),
    output:
        "results/cache/descriptors/{key}/{shard}.h5",
    log:
        "results/cache/descriptors/{key}/{shard}.log",
    benchmark:
        "results/cache/descriptors/{key}/{shard}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        cpus=1,
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        code=code("describe_regions"),
    script:
        "../workflow_scripts/describe_regions.py"


rule fit_codebook:
    """Learn the words of the Fisher vectors from training images."""
    input:
        needs("codebook"),
    output:
        "results/cache/codebook/{key}/all.h5",
    log:
        "results/cache/codebook/{key}/all.log",
    benchmark:
        "results/cache/codebook/{key}/all.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        cpus=1,
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        code=code("fit_codebook"),
    script:
        "../workflow_scripts/fit_codebook.py"


rule encode_fisher:
    """Encode each image and each candidate's box."""
    input:
        needs("fisher"),
    output:
        "results/cache/fisher/{key}/{shard}.h5",
    log:
        "results/cache/fisher/{key}/{shard}.log",
    benchmark:
        "results/cache/fisher/{key}/{shard}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        cpus=1,
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        code=code("encode_fisher"),
    script:
        "../workflow_scripts/encode_fisher.py"


rule classify_scenes:
    """Learn which classes an image holds."""
    input:
        needs("scenes"),
    output:
        "results/cache/scenes/{key}/all.h5",
    log:
        "results/cache/scenes/{key}/all.log",
    benchmark:
        "results/cache/scenes/{key}/all.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        cpus=1,
        mem_mb=growing(JOB_MB),
        runtime=growing(5),
    params:
        code=code("classify_scenes"),
    script:
        "../workflow_scripts/classify_scenes.py"


rule classify_boxes:
    """Learn whether a box holds the class, and blend both scores into the logit."""
    input:
        needs("appearance"),
    output:
        "results/cache/appearance/{key}/{label}.h5",
    log:
        "results/cache/appearance/{key}/{label}.log",
    benchmark:
        "results/cache/appearance/{key}/{label}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        cpus=1,
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        code=code("classify_boxes"),
    script:
        "../workflow_scripts/classify_boxes.py"
