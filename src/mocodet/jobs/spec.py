"""A job's record as JSON: what is hashed, and what `settings.json` holds in the job's folder."""

from dataclasses import dataclass
from functools import cached_property
from itertools import batched
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from mocodet.core.files import StrPath
from mocodet.jobs.cache import CACHE, as_json, digest, slug, update
from mocodet.jobs.job import ClassJob, Job, ShardJob


@dataclass(frozen=True)
class Spec:
    """It serves all jobs of a folder. An `item` tells them apart: a class's slug, a shard, or `all`."""

    settings: dict[str, Any]
    inputs: dict[str, str | list[str]]
    labels: dict[str, str]  # by slug

    @classmethod
    def of(cls, job: Job, labels: list[str]) -> Spec:
        fields = job.model_dump(mode="json", exclude={"label", "shard"})
        return cls(
            settings={name: value for name, value in fields.items() if name not in job.input_names()},
            inputs={name: fields[name] for name in job.input_names() if fields[name]},
            labels={slug(label): label for label in labels} if isinstance(job, ClassJob) else {},
        )

    @classmethod
    def read(cls, folder: StrPath) -> Spec:
        return TypeAdapter(cls).validate_json(Path(folder, "settings.json").read_bytes())

    def save(self, folder: StrPath) -> None:
        update(Path(folder, "settings.json"), as_json(self).encode())

    def folder(self, name: str) -> Path:
        return Path(CACHE, name, digest(self))

    def batch(self, item: str) -> list[str]:
        """The items that Snakemake makes in this one's job. None if an earlier item's job makes this one."""
        return self._batches.get(item, []) if self.labels else [item]

    @cached_property
    def _batches(self) -> dict[str, list[str]]:
        batches = batched(sorted(self.labels), self.settings["batch"], strict=False)
        return {items[0]: list(items) for items in batches}

    def files(self, name: str, item: str) -> str | list[str]:
        """One job's input of this name; an empty list if the run does without it."""
        files = self.inputs.get(name, [])
        return files if isinstance(files, list) else files.format(label=item, shard=item)

    def job[J: Job](self, kind: type[J], item: str) -> J:
        fields = self.settings | {name: self.files(name, item) for name in self.inputs}
        if issubclass(kind, ClassJob):
            fields["label"] = self.labels[item]
        if issubclass(kind, ShardJob):
            fields["shard"] = item
        return kind(**fields)
