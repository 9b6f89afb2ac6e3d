# Learned image features, from one forward pass of each image.


rule fit_whitening:
    """Learn the principal axes of the backbone's features from training images."""
    input:
        needs("whitening"),
    output:
        "results/cache/whitening/{key}/all.h5",
    log:
        "results/cache/whitening/{key}/all.log",
    benchmark:
        "results/cache/whitening/{key}/all.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        cpus=1,
        mem_mb=growing(3000),
        runtime=growing(10),
    params:
        code=code("fit_whitening"),
    script:
        "../workflow_scripts/fit_whitening.py"


rule embed_images:
    """Run the backbone."""
    input:
        needs("embedding"),
    output:
        "results/cache/embedding/{key}/{shard}.h5",
    log:
        "results/cache/embedding/{key}/{shard}.log",
    benchmark:
        "results/cache/embedding/{key}/{shard}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        cpus=1,
        mem_mb=growing(3000),
        runtime=growing(30),
    params:
        code=code("embed_images"),
    script:
        "../workflow_scripts/embed_images.py"


rule pool_features:
    """Widen the candidates, and pool the backbone's map in and around each."""
    input:
        needs("pooling"),
    output:
        "results/cache/pooling/{key}/{shard}.h5",
    log:
        "results/cache/pooling/{key}/{shard}.log",
    benchmark:
        "results/cache/pooling/{key}/{shard}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        cpus=1,
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        code=code("pool_features"),
    script:
        "../workflow_scripts/pool_features.py"
