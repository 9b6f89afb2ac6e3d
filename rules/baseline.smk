# The baseline's one pass over the images, and its candidates.


# For each shard of images: every class's detections, candidates and response maps.
use rule job as scan with:
    input:
        models=planned("models"),  # the given files, or `model`
    output:
        cached("scan"),
    resources:
        **limits(megabytes=scan_megabytes, minutes=30),
    params:
        settings=section("scan"),


# In place of the scan: another detector's boxes as candidates.
use rule job as taken with:
    input:
        detections=planned("detections"),
        images=planned("images"),
    output:
        cached("taken"),
    resources:
        **limits(megabytes=2000, minutes=10),


# For each class: its candidates and detections from all shards.
use rule job as candidates with:
    input:
        scan=planned("scan"),  # or taken, or pooling
    output:
        cached("candidates"),
    resources:
        **limits(megabytes=1000, minutes=5),


# For each class: label the training candidates, and turn the baseline's scores into logits.
use rule job as calibration with:
    input:
        candidates=planned("candidates"),
        images=planned("images"),
        boxes=planned("boxes"),  # of the training images
    output:
        cached("calibration"),
    resources:
        **limits(megabytes=1000, minutes=5),
    params:
        settings=section("examples"),
