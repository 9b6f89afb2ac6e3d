# Image features: the descriptors in f_I, and the appearance classifiers.


# For each shard: describe each candidate's box and its surroundings.
use rule job as descriptors with:
    input:
        scan=planned("scan"),
    output:
        cached("descriptors"),
    resources:
        **limits(megabytes=1000, minutes=5),
    params:
        settings=section("descriptors"),


# Learn the words of the Fisher vectors from training images.
use rule job as codebook with:
    output:
        cached("codebook"),
    resources:
        **limits(megabytes=1000, minutes=5),
    params:
        settings=section("appearance.codebook"),


# For each shard: encode each image and each candidate's box.
use rule job as fisher with:
    input:
        scan=planned("scan"),
        codebook=planned("codebook"),
    output:
        cached("fisher"),
    resources:
        **limits(megabytes=1000, minutes=10),


# Learn which classes an image holds.
use rule job as scenes with:
    input:
        vectors=planned("vectors"),  # fisher, or embedding
        images=planned("images"),
        boxes=planned("boxes"),  # of the training images
    output:
        cached("scenes"),
    resources:
        **limits(megabytes=4000, minutes=5),


# For each class: learn whether a box holds it, and blend that and the scene's score into the logit.
use rule job as appearance with:
    input:
        fisher=planned("fisher"),
        pooling=planned("pooling"),
        descriptors=planned("descriptors"),
        scenes=planned("scenes"),
        candidates=planned("candidates"),
        calibration=planned("calibration"),
        previous=planned("previous"),  # the logits so far: calibration
    output:
        cached("appearance"),
    resources:
        **limits(megabytes=2000, minutes=10),
    params:
        settings=section("appearance"),
