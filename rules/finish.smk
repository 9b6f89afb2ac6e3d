# After the last iteration that is kept.


# For each class: move each candidate's box, before suppression.
use rule job as refinement with:
    input:
        candidates=planned("candidates"),
        pooling=planned("pooling"),
        descriptors=planned("descriptors"),
        appearance=planned("appearance"),
        store=planned("store"),
        part_store=planned("part_store"),
        calibration=planned("calibration"),
        previous=planned("previous"),  # the logits of that iteration
        images=planned("images"),
        boxes=planned("boxes"),  # of the training images
    output:
        cached("refinement"),
    resources:
        **limits(megabytes=2500, minutes=5),
    params:
        settings=section("refinement"),


# Rescore detections from every class's best score in the image.
use rule job as class_context with:
    input:
        previous=planned("previous"),  # the detections so far
        images=planned("images"),
        boxes=planned("boxes"),  # of the training images
    output:
        cached("class_context"),
    resources:
        **limits(megabytes=2000, minutes=5),
    params:
        settings=section("class_context"),


# Rescore detections from the image's mixture of LDA topics.
use rule job as topic_context with:
    input:
        previous=planned("previous"),
        images=planned("images"),
        boxes=planned("boxes"),  # of the training images
    output:
        cached("topic_context"),
    resources:
        **limits(megabytes=2000, minutes=5),
    params:
        settings=section("topic_context"),


# Calibrate the final scores.
use rule job as probability with:
    input:
        previous=planned("previous"),
        images=planned("images"),
        boxes=planned("boxes"),  # of the training images
    output:
        cached("probability"),
    resources:
        **limits(megabytes=1000, minutes=5),


# Put the baseline and the stages that were kept into one file.
use rule job as detector with:
    input:
        models=planned("models"),
        stages=planned("stages"),  # what each has learned
    output:
        cached("detector"),
    resources:
        **limits(megabytes=2000, minutes=5),
