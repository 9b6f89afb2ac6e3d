"""What a stage declares: its settings, the jobs that fit it, and what it does to an image."""

from typing import Any, ClassVar

from mocodet.jobs.planner import Planner
from mocodet.jobs.run import RunSettings
from mocodet.stages.draft import Draft
from mocodet.stages.image import ImageState


class Stage:
    """A frozen dataclass of what its jobs learned, which `detector.h5` stores field by field."""

    sections: ClassVar[dict[str, tuple[Any, Any]]] = {}  # its keys in config.yaml, with types and defaults
    repeats: ClassVar[bool] = False  # it is planned again and again, with a decision after each time
    on_trial: ClassVar[bool] = False  # it and the iterations stay only if the best of them beats its input

    @classmethod
    def check(cls, run: RunSettings) -> None:
        """Raise a ValueError for settings that do not go together."""

    @classmethod
    def plan(cls, plan: Planner, before: Draft) -> Draft:
        """Add its jobs to the plan, and return the draft with this stage; `before` if it is switched off."""
        raise NotImplementedError

    def apply(self, image: ImageState) -> None:
        """Do to one image what its jobs did to all."""
        raise NotImplementedError

    @property
    def maps(self) -> set[str]:
        """The names of the response maps that it reads."""
        return set()

    @property
    def thresholds(self) -> dict[str, float]:
        """For the classes that it has one for: the probability above which to believe a detection."""
        return {}

    def facts(self) -> dict[str, Any]:
        """What `mocodet info` says of it."""
        return {}
