# One iteration of Algorithm 1, in order. Up to `fusion` there is a job for each class.
#
# An input that is named after a rule is that rule's output, of the same iteration if the rule is in this
# file. One that a run does without is empty. Two inputs carry scores from one iteration to the next:
#
#   start     the logits of iteration 0: `appearance`, or else `calibration`
#   previous  those of the last iteration: its `fusion`, or `start` in the first


# Step 1. Make the current detector's response map (Eq. 1), smooth it, and read it around each candidate.
# Writes each candidate's lattice of grey values.
use rule job as maps with:
    input:
        scan=planned("scan"),  # the baseline's map, and where each candidate lies in it
        calibration=planned("calibration"),  # the logits that this map stands for
        previous=planned("previous"),
    output:
        cached("maps"),
    resources:
        **limits(megabytes=1000, minutes=10),
    params:
        settings=section("maps"),


# Describe those lattices by their 0th-order, 1st-order and high-order context (Eq. 2 to 5).
# Writes each candidate's MOCO features.
use rule job as store with:
    input:
        maps=planned("maps"),
        candidates=planned("candidates"),
    output:
        cached("store"),
    resources:
        **limits(megabytes=1000, minutes=5),
    params:
        settings=section("moco"),


# The same for the part maps. Unless they evolve, all iterations share this.
use rule job as part_store with:
    input:
        scan=planned("scan"),
        previous=planned("previous"),  # if the part maps evolve
    output:
        cached("part_store"),
    resources:
        **limits(megabytes=1500, minutes=15),
    params:
        settings=section("moco"),


# Step 2. Choose each component's features by boosting, among f_I and the context.
# Writes the chosen columns, for each fold.
use rule job as selection with:
    input:
        candidates=planned("candidates"),  # f_I: the baseline's own features,
        pooling=planned("pooling"),  # learned ones,
        descriptors=planned("descriptors"),  # hand-made ones,
        appearance=planned("appearance"),  # and the classifiers' scores
        store=planned("store"),
        part_store=planned("part_store"),
        calibration=planned("calibration"),  # each candidate's label and fold
        start=planned("start"),
    output:
        cached("selection"),
    resources:
        **limits(megabytes=2000, minutes=10),
    params:
        settings=section("selection"),


# Bootstrap a detector for each component on those features.
# Writes the detectors, and each candidate's evolved score.
use rule job as components with:
    input:
        selection=planned("selection"),
        candidates=planned("candidates"),
        pooling=planned("pooling"),
        descriptors=planned("descriptors"),
        appearance=planned("appearance"),
        store=planned("store"),
        part_store=planned("part_store"),
        calibration=planned("calibration"),
        start=planned("start"),
    output:
        cached("components"),
    resources:
        **limits(megabytes=2000, minutes=15),
    params:
        settings=section("components"),


# Step 3. Fuse the components with a latent SVM.
# Writes all that the iteration learned, and each candidate's new logit.
use rule job as fusion with:
    input:
        components=planned("components"),
        previous=planned("previous"),
        candidates=planned("candidates"),
        calibration=planned("calibration"),
    output:
        cached("fusion"),
    resources:
        **limits(megabytes=1000, minutes=5),
    params:
        settings=section("fusion"),


# Step 4. Suppress, and measure the mAP of the training images out of fold: the paper's delta.
# Writes the detections in all images, and that figure. Stages outside the loop are measured by it too.
use rule job as evaluation with:
    input:
        scores=planned("scores"),  # every class's `fusion`
        candidates=planned("candidates"),
        calibration=planned("calibration"),
        images=planned("images"),
        boxes=planned("boxes"),  # of the training images alone
        rival=planned("rival"),  # the step that a stage on trial must beat
    output:
        cached("evaluation"),
    resources:
        **limits(megabytes=2000, minutes=5),
    params:
        settings=section("suppression"),


checkpoint decision:
    """Go on while that figure gains more than xi. Writes whether to, and which iteration is the best."""
    input:
        evaluation=planned("evaluation"),  # of iterations 0 to this one
        plain=planned("plain"),  # that of the candidates alone
        earlier=planned("earlier"),  # the last iteration's decision
    output:
        "results/cache/{stage,decision}/{key}/{item,decision}.json",
    log:
        "results/cache/{stage}/{key}/{item}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=section("evolution"),
        code=code,
        command=cached_command,
    shell:
        "{params.command:q} {log:q}"
