# Learned image features, from one forward pass of each image.


# Learn the principal axes of the backbone's features from training images.
use rule job as whitening with:
    output:
        cached("whitening"),
    resources:
        **limits(megabytes=3000, minutes=10),
    params:
        settings=section("learned"),


# For each shard: run the backbone.
use rule job as embedding with:
    input:
        whitening=planned("whitening"),
    output:
        cached("embedding"),
    resources:
        **limits(megabytes=3000, minutes=30),


# For each shard: pool the backbone's map in and around each candidate.
# Later rules read these shards in place of the scan's.
use rule job as pooling with:
    input:
        scan=planned("scan"),
        embedding=planned("embedding"),
        images=planned("images"),
    output:
        cached("pooling"),
    resources:
        **limits(megabytes=2000, minutes=10),
