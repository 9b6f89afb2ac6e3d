"""`config.yaml`: shared settings, named runs that override them, and tables of variants."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

import yaml
from pydantic import Field, NonNegativeInt, PositiveInt, ValidationError, field_validator, model_validator

from mocodet import settings as stage
from mocodet.core.errors import InputError
from mocodet.settings import Settings
from mocodet.workflow.code import HOME

Split = Literal["train", "val", "trainval", "test"]
S = TypeVar("S", bound=Settings)


class DataSettings(Settings):
    folder: str = "data/VOC2007"
    download: bool = True
    format: Literal["voc", "coco", "yolo", "pennfudan", "caltech"] | None = None
    negatives: str | None = None
    train: Split = "trainval"
    test: Split = "test"
    test_fifth: int | None = Field(default=None, ge=0, le=4)
    max_images: PositiveInt | None = None
    protocol: Literal["voc07", "voc12", "caltech"] = "voc07"


class BaselineSettings(Settings):
    source: str = "release5"
    folder: str = "data/release5"
    all_classes: bool = False
    shard_size: PositiveInt = 160


class DetectionsSettings(Settings):
    """What `mocodet rescore fit` puts in the baseline's place. Such a run has no test images."""

    file: str  # a table with the data set's names, whose scores are logits
    with_images: bool


class ReportSettings(Settings):
    rivals: dict[str, float] = Field(default_factory=dict)  # result folders, and their height scales


class Run(Settings):
    seed: NonNegativeInt = 0
    folds: int = Field(default=3, ge=2, le=20)
    classes: tuple[str, ...] | None = Field(default=None, min_length=1)
    data: DataSettings = DataSettings()
    baseline: BaselineSettings = BaselineSettings()
    detections: DetectionsSettings | None = None
    working_size: stage.WorkingSizeSettings = stage.WorkingSizeSettings()
    training: stage.TrainingSettings = stage.TrainingSettings()
    dpm: stage.Architecture = stage.Architecture()
    hog_lbp: stage.Architecture = stage.Architecture(cell=4, lbp=True, views=1, parts=0, cells=60, margin=2)
    scan: stage.ScanSettings = stage.ScanSettings()
    examples: stage.ExampleSettings = stage.ExampleSettings()
    descriptors: tuple[str, ...] = ("geometry", "lbp", "colour")
    appearance: stage.AppearanceSettings = stage.AppearanceSettings()
    learned: stage.LearnedSettings = stage.LearnedSettings()
    maps: stage.MapSettings = stage.MapSettings()
    moco: stage.MocoSettings = stage.MocoSettings()
    selection: stage.SelectionSettings = stage.SelectionSettings()
    components: stage.ComponentSettings = stage.ComponentSettings()
    fusion: stage.FusionSettings = stage.FusionSettings()
    evolution: stage.EvolutionSettings = stage.EvolutionSettings()
    refinement: stage.RefinementSettings = stage.RefinementSettings()
    suppression: stage.SuppressionSettings = stage.SuppressionSettings()
    class_context: stage.ClassContextSettings = stage.ClassContextSettings()
    topic_context: stage.TopicContextSettings = stage.TopicContextSettings()
    drop_unhelpful: bool = True
    report: ReportSettings = ReportSettings()

    @property
    def architecture(self) -> stage.Architecture | None:
        """What to train, unless the baseline is given."""
        return {"train": self.dpm, "hog-lbp": self.hog_lbp}.get(self.baseline.source)

    @property
    def uses_release5(self) -> bool:
        return self.baseline.source == "release5" and not self.detections

    @property
    def scanning(self) -> stage.ScanSettings:
        """VOC's images hold a few objects each; others may be crowded."""
        at_most = self.scan.at_most or (60 if self.baseline.source == "release5" else 600)
        return self.scan.model_copy(update={"at_most": at_most})

    @property
    def hides_memorised(self) -> bool:
        """A baseline that the run trains is cross-fitted, and has memorised nothing."""
        return self.examples.hide_memorised and not (self.architecture or self.detections)

    @property
    def map_names(self) -> tuple[str, ...]:
        """A baseline's own maps give away the objects that it has memorised."""
        if self.maps.use is not None:
            return self.maps.use
        memorised = self.hides_memorised and not self.maps.evolve_parts
        return ("drawn",) if memorised or self._without_own_maps else ("final", "parts")

    @property
    def _without_own_maps(self) -> str | None:
        """The setting, if any, under which some candidates have no maps of the baseline's."""
        causes = {
            "scan.fast": self.scan.fast,
            "learned.enabled": self.learned.enabled,
            "detections": self.detections,
        }
        return next(filter(causes.__getitem__, causes), None)

    @field_validator("descriptors")
    @classmethod
    def _known(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        from mocodet.features.regions import DESCRIPTORS

        if unknown := set(names) - set(DESCRIPTORS):
            raise ValueError(f"{', '.join(sorted(unknown))} is not one of {', '.join(DESCRIPTORS)}")
        return names

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.maps.evolve_parts and "parts" not in self.map_names:
            raise ValueError("maps.evolve_parts needs parts in maps.use")
        if self._without_own_maps and set(self.map_names) - {"drawn"}:
            raise ValueError(f"with {self._without_own_maps}, maps.use can only be [drawn] or []")
        if self.learned.enabled and self.baseline.all_classes and self.classes:
            raise ValueError(
                "learned features need baseline.all_classes: false, as classes borrow from each other"
            )
        if {"final", "drawn"} <= set(self.map_names):
            raise ValueError("maps.use takes final or drawn, not both")
        return self


class Source(Settings):
    mirrors: tuple[str, ...] = ()
    files: dict[str, str] = Field(default_factory=dict)  # names and checksums


class Downloads(Settings):
    voc07: Source = Source()
    release5: Source = Source()


class Variant(Settings):
    run: str | None = None  # by default the table's
    stage: str = "final"
    published: float | None = None
    published_by_class: dict[str, float] = Field(default_factory=dict)
    settings: dict[str, Any] = Field(default_factory=dict)


class Table(Settings):
    """Variants of a run, compared with the first of them."""

    title: str
    run: str
    variants: dict[str, Variant] = Field(min_length=1)


class _Sections(Settings):
    downloads: Downloads = Downloads()
    runs: dict[str, dict[str, Any] | None] = Field(min_length=1)
    tables: dict[str, Table] = Field(default_factory=dict)


@dataclass(frozen=True)
class Config:
    runs: dict[str, Run]  # a table's variants are the runs `tables/<table>/<variant>`
    tables: dict[str, Table]
    downloads: Downloads


def load_config(overrides: Mapping[str, Any], runs: Mapping[str, Any] | None = None) -> Config:
    """The shipped settings, then the runs that `mocodet train` saved and any `runs`, then `overrides`."""
    raw = _read_yaml(HOME / "config.yaml") | _read_yaml(HOME / "tables.yaml")
    for saved in sorted(Path("results").glob("*/config.yaml")):
        raw["runs"] |= saved_runs(saved)
    raw["runs"] |= runs or {}
    return read_config(merge(raw, overrides))


def saved_runs(path: Path) -> dict[str, Any]:
    content = _read_yaml(path)
    if list(content) != ["runs"] or not isinstance(content["runs"], dict):
        raise InputError(f"{path}: every setting must be indented below `runs:` and the run's name")
    return content["runs"]


def _read_yaml(path: Path) -> dict[str, Any]:
    try:
        return dict(yaml.safe_load(path.read_bytes()) or {})
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise InputError(f"{path}: not valid settings: {' '.join(str(error).split())}") from None


def read_config(raw: Mapping[str, Any]) -> Config:
    """Validate everything, whichever run is asked for. A fault is an InputError that names its key."""
    shared = {key: value for key, value in raw.items() if key not in _Sections.model_fields}
    sections = _validate(_Sections, {key: raw[key] for key in raw if key not in shared}, "")
    _validate(Run, shared, "")

    def resolve(name: str, seen: tuple[str, ...]) -> dict[str, Any]:
        if name in seen or name not in sections.runs:
            raise InputError(
                f"config: {seen[-1]} builds on {name!r}, which is no run or builds on it in turn"
            )
        own = dict(sections.runs[name] or {})
        return _override(resolve(str(own.pop("extends")), (*seen, name)) if "extends" in own else shared, own)

    runs = {}
    for name in sections.runs:
        runs[_name(name, "runs")] = _validate(Run, resolve(name, ()), f"runs.{name}.")
    for name, table in sections.tables.items():
        for variant, change in table.variants.items():
            where = f"tables.{name}.variants"
            merged = _override(resolve(change.run or table.run, (f"tables.{name}",)), change.settings)
            runs[f"tables/{_name(name, 'tables')}/{_name(variant, where)}"] = _validate(
                Run, merged, f"{where}.{variant}.settings."
            )
        members = [run for key, run in runs.items() if key.startswith(f"tables/{name}/")]
        if len({(run.data, run.classes) for run in members}) > 1:
            raise InputError(f"config: tables.{name}: its variants must have the same data and classes")
    return Config(runs, sections.tables, sections.downloads)


def _override(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = merge(base, changes)
    if isinstance(data := changes.get("data"), Mapping) and "folder" in data:
        # A mistyped folder of one's own images must not be filled with VOC.
        merged["data"]["download"] = data.get("download", False)
    return merged


def merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        inherited = base.get(key)
        merged[key] = (
            merge(inherited if isinstance(inherited, Mapping) else {}, value)
            if isinstance(value, Mapping)
            else value
        )
    return merged


def _name(name: str, where: str) -> str:
    if not re.fullmatch(r"\w[\w.+-]*", name) or name in ("cache", "tables"):
        raise InputError(f"config: {where}: {name!r} cannot name a folder in results/")
    return name


def _validate(kind: type[S], values: Mapping[str, Any], prefix: str) -> S:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        key = (prefix + ".".join(map(str, fault["loc"]))).rstrip(".")
        cause = (
            "unknown key"
            if fault["type"] == "extra_forbidden"
            else fault["msg"].removeprefix("Value error, ")
        )
        value = "" if isinstance(fault["input"], Mapping) else f" (it is {fault['input']!r})"
        raise InputError(f"config: {key + ': ' if key else ''}{cause}{value}") from None
