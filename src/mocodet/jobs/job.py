"""A job's record: its settings, its named inputs, and what it does with them."""

import os
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, get_args

from pydantic import BaseModel, ConfigDict

JOBS: dict[str, type[Job]] = {}  # by name, all that have been imported


class Job(BaseModel):
    """One job for the whole run. Fields that hold paths are its inputs, and the others its settings.

    The plan builds the record, the rule of the same name lists its inputs, and `run` writes its output
    into `results/cache/<name>/<key>/`. The key is the hash of the record.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    name: ClassVar[str]
    file: ClassVar[str] = "all.h5"

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "name" in vars(cls):
            JOBS[cls.name] = cls

    def run(self, out: Path) -> None:
        raise NotImplementedError

    def looked_up(self) -> list[type]:
        """The classes that `run` takes from a registry. An edit to their code reruns the job too."""
        return []

    @classmethod
    @cache
    def input_names(cls) -> frozenset[str]:
        return frozenset(name for name, field in cls.model_fields.items() if _holds_paths(field.annotation))


class ClassJob(Job):
    """A job for each class. In an input's path, `{label}` stands for that class."""

    file: ClassVar[str] = "{label}.h5"

    label: str = ""  # filled in when the job starts
    batch: int = 1  # classes that Snakemake takes for one job; the plan fills it in


class ShardJob(Job):
    """A job for each shard of images. In an input's path, `{shard}` stands for that shard."""

    file: ClassVar[str] = "{shard}.h5"

    shard: str = ""  # filled in when the job starts


def given_threads() -> int:
    """The `threads` of this job's rule, which Snakemake passes on."""
    return int(os.environ.get("OMP_NUM_THREADS", 1))


def _holds_paths(annotation: Any) -> bool:
    return annotation is Path or any(map(_holds_paths, get_args(annotation)))
