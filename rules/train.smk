# A baseline from the boxes alone, for a run whose `baseline.source` is train or hog-lbp.


rule train_roots:
    """Group the objects by aspect, and learn a root for each group from its whitened mean."""
    input:
        needs("roots"),
    output:
        "results/cache/roots/{key}/{label}.h5",
    log:
        "results/cache/roots/{key}/{label}.log",
    benchmark:
        "results/cache/roots/{key}/{label}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        cpus=1,
        mem_mb=growing(training_mb("roots")),
        runtime=growing(15),
    params:
        code=code("train_roots"),
    script:
        "../workflow_scripts/train_roots.py"


rule train_parts:
    """Add parts, and alternate between latent positives and hard negatives."""
    input:
        needs("parts"),
    output:
        "results/cache/parts/{key}/{label}.h5",
    log:
        "results/cache/parts/{key}/{label}.log",
    benchmark:
        "results/cache/parts/{key}/{label}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        cpus=1,
        mem_mb=growing(training_mb("parts")),
        runtime=growing(20),
    params:
        code=code("train_parts"),
    script:
        "../workflow_scripts/train_parts.py"


rule finish_baseline:
    """Mine all images, learn box prediction, and solve again without each fold."""
    input:
        needs("model"),
    output:
        "results/cache/model/{key}/{label}.h5",
    log:
        "results/cache/model/{key}/{label}.log",
    benchmark:
        "results/cache/model/{key}/{label}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        cpus=1,
        mem_mb=growing(training_mb("model")),
        runtime=growing(30),
    params:
        code=code("finish_baseline"),
    script:
        "../workflow_scripts/finish_baseline.py"
