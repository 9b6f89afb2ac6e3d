"""The stages of a run, as folders in the cache.

A path may hold `{label}` or `{shard}`, which a job fills from its wildcards.
"""

from typing import Any

from mocodet.jobs.cache import add_stage, slug
from mocodet.workflow.planning.inputs import Inputs

BY_CLASS, BY_SHARD, WHOLE = "{label}.h5", "{shard}.h5", "all.h5"

Needs = dict[str, str | list[str] | None]


class Stages:
    """`targets` maps each stage's short name to its files."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self.targets: dict[str, list[str]] = {}

    def _stage(self, stage: str, file: str, needs: Needs, suffix: str = "", /, **arguments: Any) -> str:
        """Register a stage's folder, and return the path of its output. What is None is left out."""
        spec = {
            "arguments": {key: value for key, value in arguments.items() if value is not None},
            "needs": {key: need for key, need in needs.items() if need},
        }
        if file == BY_CLASS:
            spec["labels"] = {slug(label): label for label in self.inputs.scanned}
        path = f"{add_stage(stage, spec)}/{file}"
        self.targets[stage + suffix] = self._all(path)
        return path

    def _all(self, path: str) -> list[str]:
        """A stage's file for every class or shard."""
        if path.endswith(BY_SHARD):
            return [path.format(shard=shard) for shard in self.inputs.shards]
        return list(dict.fromkeys(path.format(label=slug(label)) for label in self.inputs.labels))
