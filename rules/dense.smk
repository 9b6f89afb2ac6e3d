# The dense baseline, for a run whose `baseline.source` is dense.


# Turn the frozen network into a graph, in as few bits as the training images allow.
use rule job as backbone with:
    output:
        cached("backbone"),
    resources:
        **limits(megabytes=LARGEST_JOB_MB, minutes=10),
    params:
        settings=section("learned.backbone"),


# For each shard: run it on each image, and on changed copies of each training image.
use rule job as views with:
    input:
        backbone=planned("backbone"),
    output:
        cached("views"),
    threads: cores_for(2)  # a small data set has too few shards to keep the cores evenly busy
    resources:
        **limits(megabytes=scan_megabytes, minutes=60, cpus=cores_for(2)),
    params:
        settings=section("dense.views"),


# Train a head without each fold, each on a core of its own if there is one. A killed job resumes.
use rule job as heads with:
    input:
        backbone=planned("backbone"),
        views=planned("views"),  # of the training images
        images=planned("images"),
        boxes=planned("boxes"),
    output:
        cached("heads"),
    threads: heads_threads
    resources:
        **limits(megabytes=heads_megabytes, minutes=heads_minutes, cpus=heads_threads),
    params:
        settings=section("dense"),


# In place of the scan: every class's detections, candidates and response map, from the cells of `views`.
use rule job as dense_scan with:
    input:
        models=planned("models"),  # heads
        views=planned("views"),
    output:
        cached("dense_scan"),
    resources:
        **limits(megabytes=scan_megabytes, minutes=15),
    params:
        settings=section("scan"),
