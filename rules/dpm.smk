# A DPM from the boxes alone, for a run whose `baseline.source` is train or hog-lbp. A job for each class.


# Group the objects by aspect, and learn a root for each group from its whitened mean.
use rule job as roots with:
    input:
        images=planned("images"),
        boxes=planned("boxes"),  # of the training images
    output:
        cached("roots"),
    resources:
        **limits(megabytes=training_megabytes, minutes=15),
    params:
        settings=section("training"),


# Add parts, and alternate between latent positives and hard negatives.
use rule job as parts with:
    input:
        roots=planned("roots"),
        images=planned("images"),
        boxes=planned("boxes"),  # of the training images
    output:
        cached("parts"),
    resources:
        **limits(megabytes=training_megabytes, minutes=20),
    params:
        settings=section("training"),


# Mine all images, learn box prediction, and solve again without each fold.
use rule job as model with:
    input:
        previous=planned("previous"),  # parts, or roots for a rigid model
        images=planned("images"),
        boxes=planned("boxes"),  # of the training images
    output:
        cached("model"),
    resources:
        **limits(megabytes=training_megabytes, minutes=30),
    params:
        settings=section("training"),
