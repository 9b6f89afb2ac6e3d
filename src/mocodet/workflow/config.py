"""`config.yaml`: shared settings, named runs that override them, and tables of variants."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from pydantic import Field, ValidationError, create_model, model_validator

from mocodet.baselines.kinds import BASELINES
from mocodet.core.errors import InputError
from mocodet.jobs.run import RunSettings
from mocodet.settings import Settings
from mocodet.stages.order import STAGES
from mocodet.workflow.code import HOME
from mocodet.workflow.saved import checked_name, merge, read_yaml, saved_names, saved_runs
from mocodet.workflow.written import Raw, WrittenRuns, override


class _Checked(RunSettings):
    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for stage in STAGES.values():
            stage.check(self)
        return self


_SECTIONS: dict[str, Any] = {}
for _source in BASELINES.values():
    _SECTIONS |= _source.sections
for _stage in STAGES.values():
    _SECTIONS |= _stage.sections
Run: type[RunSettings] = create_model("Run", __base__=_Checked, **_SECTIONS)


class Mirrored(Settings):
    mirrors: tuple[str, ...] = ()
    files: dict[str, str] = Field(default_factory=dict)  # names and checksums


class Downloads(Settings):
    voc07: Mirrored = Mirrored()
    release5: Mirrored = Mirrored()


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


class _Lists(Settings):
    """What is not a run's setting."""

    downloads: Downloads = Downloads()
    runs: dict[str, dict[str, Any] | None] = Field(min_length=1)
    tables: dict[str, Table] = Field(default_factory=dict)


@dataclass(frozen=True)
class Config:
    runs: dict[str, RunSettings]  # a table's variants are the runs `tables/<table>/<variant>`
    tables: dict[str, Table]
    downloads: Downloads
    faults: dict[str, InputError] = field(default_factory=dict)  # of saved runs; each stops only its own

    @property
    def names(self) -> list[str]:
        return [*self.runs, *self.faults]

    def run(self, name: str) -> RunSettings:
        if name in self.faults:
            raise self.faults[name]
        return self.runs[name]


def load_config(overrides: Raw, unsaved: Mapping[str, Raw] | None = None) -> Config:
    """The shipped settings, the runs that are saved in `results/`, and then `overrides`.

    A saved run replaces a shipped one of its name, but not for the shipped runs and tables that build on
    that. `unsaved` has changes to saved runs, as `save_run` would make them.
    """
    files, faults = {}, {}
    for name in {*saved_names(), *(unsaved or {})}:
        try:
            files[name] = merge(
                saved_runs(name), {name: unsaved[name]} if unsaved and name in unsaved else {}
            )
        except InputError as error:
            faults[name] = error
    return read_config(
        read_yaml(HOME / "config.yaml") | read_yaml(HOME / "tables.yaml"), overrides, files, faults
    )


def read_config(
    shipped: Raw,
    overrides: Raw | None = None,
    files: Mapping[str, Mapping[str, Raw]] | None = None,
    faults: Mapping[str, InputError] | None = None,
) -> Config:
    """Validate all but the saved `files`, whichever run is asked for. A fault names its key."""
    raw, faults = merge(shipped, overrides or {}), dict(faults or {})
    shared = {key: value for key, value in raw.items() if key not in _Lists.model_fields}
    lists = _validate(_Lists, {key: raw[key] for key in raw if key not in shared}, "")
    _validate(Run, shared, "")
    written = WrittenRuns(shared, shipped["runs"], files or {}, (overrides or {}).get("runs", {}), faults)

    runs = {}
    for name in written.names:
        try:
            runs[checked_name(name, "runs")] = _validate(Run, written.settings(name), f"runs.{name}.")
        except InputError as error:
            if not written.is_saved(name):
                raise
            faults[name] = error
    for name, table in lists.tables.items():
        runs |= _variants(name, table, written, is_shipped=name in shipped.get("tables", ()))
    return Config(runs, lists.tables, lists.downloads, faults)


def _variants(name: str, table: Table, written: WrittenRuns, is_shipped: bool) -> dict[str, RunSettings]:
    runs, where = {}, f"tables.{checked_name(name, 'tables')}.variants"
    for variant, change in table.variants.items():
        base = written.settings(
            change.run or table.run, written.shipped if is_shipped else None, f"tables.{name}"
        )
        runs[f"tables/{name}/{checked_name(variant, where)}"] = _validate(
            Run, override(base, change.settings), f"{where}.{variant}.settings."
        )
    if len({(run.data, run.classes) for run in runs.values()}) > 1:
        raise InputError(f"config: tables.{name}: its variants must have the same data and classes")
    return runs


def _validate[S: Settings](kind: type[S], values: Raw, prefix: str) -> S:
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
