# One iteration of Algorithm 1, in order.


rule response_maps:
    """The current detector's final map, through Eq. 1 and the Gaussian, around each candidate."""
    input:
        needs("maps"),
    output:
        "results/cache/maps/{key}/{label}.h5",
    log:
        "results/cache/maps/{key}/{label}.log",
    benchmark:
        "results/cache/maps/{key}/{label}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        cpus=1,
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        code=code("response_maps"),
    script:
        "../workflow_scripts/response_maps.py"


rule store_context:
    """The MOCO features of the final map."""
    input:
        needs("store"),
    output:
        "results/cache/store/{key}/{label}.h5",
    log:
        "results/cache/store/{key}/{label}.log",
    benchmark:
        "results/cache/store/{key}/{label}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        cpus=1,
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        code=code("store_context"),
    script:
        "../workflow_scripts/store_context.py"


rule store_part_context:
    """The MOCO features of the part maps; computed once unless they evolve."""
    input:
        needs("part-store"),
    output:
        "results/cache/part-store/{key}/{label}.h5",
    log:
        "results/cache/part-store/{key}/{label}.log",
    benchmark:
        "results/cache/part-store/{key}/{label}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        cpus=1,
        mem_mb=growing(1500),
        runtime=growing(15),
    params:
        code=code("store_part_context"),
    script:
        "../workflow_scripts/store_part_context.py"


rule select_features:
    """Choose each component's features by boosting."""
    input:
        needs("selection"),
    output:
        "results/cache/selection/{key}/{label}.h5",
    log:
        "results/cache/selection/{key}/{label}.log",
    benchmark:
        "results/cache/selection/{key}/{label}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        cpus=1,
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        code=code("select_features"),
    script:
        "../workflow_scripts/select_features.py"


rule train_components:
    """Bootstrap each component's detector."""
    input:
        needs("components"),
    output:
        "results/cache/components/{key}/{label}.h5",
    log:
        "results/cache/components/{key}/{label}.log",
    benchmark:
        "results/cache/components/{key}/{label}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        cpus=1,
        mem_mb=growing(2000),
        runtime=growing(15),
    params:
        code=code("train_components"),
    script:
        "../workflow_scripts/train_components.py"


rule fuse_components:
    """Fuse the components with a latent SVM."""
    input:
        needs("fusion"),
    output:
        "results/cache/fusion/{key}/{label}.h5",
    log:
        "results/cache/fusion/{key}/{label}.log",
    benchmark:
        "results/cache/fusion/{key}/{label}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        cpus=1,
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        code=code("fuse_components"),
    script:
        "../workflow_scripts/fuse_components.py"


rule evaluate:
    """Suppress, and measure delta: the mAP of the training images, out of fold."""
    input:
        needs("evaluation"),
    output:
        "results/cache/evaluation/{key}/all.h5",
    log:
        "results/cache/evaluation/{key}/all.log",
    benchmark:
        "results/cache/evaluation/{key}/all.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        cpus=1,
        mem_mb=growing(2000),
        runtime=growing(5),
    params:
        code=code("evaluate"),
    script:
        "../workflow_scripts/evaluate.py"


checkpoint decide:
    """Go on while delta gains more than xi."""
    input:
        needs("decision"),
    output:
        "results/cache/decision/{key}/decision.json",
    log:
        "results/cache/decision/{key}/decision.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        code=code("decide"),
    script:
        "../workflow_scripts/decide.py"
