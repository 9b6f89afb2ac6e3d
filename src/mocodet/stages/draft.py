"""A detector as far as it is planned: the files that its next stage may build on."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mocodet.baselines.source import Source


@dataclass(frozen=True)
class Recipe:
    """How a stage is put together from the outputs of its jobs, each of which saves a `model`.

    A field is a setting, the model in a file, or the models of all classes by label.
    """

    kind: type
    fields: dict[str, Any] | Path  # or the one file whose model is the whole stage
    trial: Path | None  # a step that may drop it


@dataclass(frozen=True)
class Draft:
    """Paths are what `Planner.add` returned. One that no stage has made yet is empty."""

    source: Source
    scan: Path  # each shard's candidates
    maps: frozenset[str]  # the baseline's own, which those shards hold
    candidates: Path = Path()  # the same, by class
    calibration: Path = Path()  # with each candidate's label and fold
    scenes: Path | None = None  # each image's score for each class
    start: Path = Path()  # the logits that every iteration corrects
    scores: Path = Path()  # the latest logits, and boxes if they have moved
    features: dict[str, Any] = field(default_factory=dict)  # the inputs of a `FeatureJob`
    iterations: int = 0
    steps: tuple[Path, ...] = ()  # its detections after each stage that was measured
    recipes: tuple[Recipe, ...] = ()

    def wants_pixel_stage(self, enabled: bool | None) -> bool:
        """Unless its settings say, as the baseline needs; and always to make use of learned features."""
        return (self.source.needs_pixel_stages or self.scenes is not None) if enabled is None else enabled

    def with_stage(self, kind: type, fields: dict[str, Any] | Path, trial: Path | None = None) -> Draft:
        return replace(self, recipes=(*self.recipes, Recipe(kind, fields, trial)))

    def with_step(self, step: Path) -> Draft:
        return replace(self, steps=(*self.steps, step))

    def with_features(self, **inputs: Any) -> Draft:
        return replace(self, features=self.features | inputs)
