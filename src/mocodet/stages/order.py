"""The one list of stages, which planning, assembly and `detector.h5` all follow."""

from mocodet.core.registry import Registry
from mocodet.stages.stage import Stage

# The names are part of the file format. Stages before `iteration` run once, and those after it build on the
# iteration that is kept. Up to `suppression` they work on candidates, and after it on detections.
STAGES: Registry[Stage] = Registry(
    {
        "learned": "mocodet.stages.learned:Learned",
        "calibration": "mocodet.stages.calibration:Calibration",
        "description": "mocodet.stages.descriptors:Description",
        "appearance": "mocodet.stages.appearance:Appearance",
        "iteration": "mocodet.stages.iteration:Iteration",
        "refinement": "mocodet.stages.refinement:Refinement",
        "suppression": "mocodet.stages.suppression:Suppression",
        "class-context": "mocodet.stages.class_context:ClassContext",
        "topic-context": "mocodet.stages.topic_context:TopicContext",
        "probability": "mocodet.stages.probability:Probability",
    }
)
