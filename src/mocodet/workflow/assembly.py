"""Putting a run's baseline and fitted stages together as `detector.h5`."""

from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

from pydantic import BaseModel, Field, TypeAdapter

from mocodet.baselines.kinds import BASELINES
from mocodet.chain import Chain
from mocodet.core import hdf5
from mocodet.features.working_size import WorkingSize
from mocodet.jobs.job import ClassJob, Job
from mocodet.jobs.planner import Planner
from mocodet.jobs.steps import load_step
from mocodet.learners.folds import UNSEEN
from mocodet.settings import ScanSettings
from mocodet.stages.draft import Draft, Recipe
from mocodet.stages.order import STAGES
from mocodet.stages.stage import Stage


class Parts(BaseModel):
    """A `Recipe`, sorted by how each field is read."""

    stage: str
    trial: Path | None
    whole: Path | None = None
    settings: dict[str, Any] = Field(default_factory=dict)
    models: dict[str, Path] = Field(default_factory=dict)
    by_class: dict[str, list[Path]] = Field(default_factory=dict)

    @classmethod
    def of(cls, recipe: Recipe, plan: Planner) -> Parts:
        parts = cls(stage=STAGES.name_of(recipe.kind), trial=recipe.trial)
        if isinstance(recipe.fields, Path):
            parts.whole = recipe.fields
            return parts
        for name, value in recipe.fields.items():
            if not isinstance(value, Path):
                parts.settings[name] = value
            elif value.name == ClassJob.file:
                parts.by_class[name] = plan.all(value)
            else:
                parts.models[name] = value
        return parts

    @property
    def files(self) -> list[Path]:
        by_class = [file for files in self.by_class.values() for file in files]
        return [*filter(None, [self.trial, self.whole]), *self.models.values(), *by_class]

    def load(self, labels: list[str]) -> Stage:
        kind = STAGES[self.stage]
        if self.whole:
            return hdf5.load(self.whole, "model", kind)
        types, fields = get_type_hints(kind), dict(self.settings)
        for name, value in self.settings.items():
            if isinstance(value, dict):
                fields[name] = TypeAdapter(types[name]).validate_python(value)
            elif isinstance(value, list) and get_origin(types[name]) is tuple:
                fields[name] = tuple(value)
        for name, file in self.models.items():
            fields[name] = hdf5.load(file, "model", types[name])
        for name, files in self.by_class.items():
            models = [hdf5.load(file, "model", get_args(types[name])[1]) for file in files]
            fields[name] = dict(zip(labels, models, strict=True))
        return kind(**fields)


class DetectorJob(Job):
    name = "detector"

    models: list[Path] = Field(default_factory=list)
    stages: list[Path]
    parts: list[Parts]
    kind: str
    scanned: list[str]
    labels: list[str]
    scan: ScanSettings
    working: WorkingSize

    def looked_up(self) -> list[type]:
        return [BASELINES[self.kind].baseline, *(STAGES[own.stage] for own in self.parts)]

    def run(self, out: Path) -> None:
        baseline = BASELINES[self.kind].baseline.from_files(self.models, self.scanned, UNSEEN)
        kept = [own for own in self.parts if own.trial is None or load_step(own.trial).kept]
        stages = tuple(own.load(self.labels) for own in kept)
        Chain(baseline.only(self.labels), self.scan, stages, self.working).save(out)


def plan_detector(plan: Planner, draft: Draft, models: list[Path]) -> Path:
    parts = [Parts.of(recipe, plan) for recipe in draft.recipes]
    return plan.add(
        DetectorJob(
            models=models,
            stages=list(dict.fromkeys(file for own in parts for file in own.files)),
            parts=parts,
            kind=draft.source.kind(),
            scanned=plan.inputs.scanned,
            labels=plan.inputs.labels,
            scan=draft.source.scan_settings(plan.run),
            working=plan.inputs.working,
        )
    )
