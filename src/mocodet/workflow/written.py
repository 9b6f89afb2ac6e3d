"""Runs as users write them: which definition a name stands for, and what it `extends`."""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mocodet.core.errors import InputError
from mocodet.workflow.saved import merge

Raw = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Definition:
    settings: Raw
    neighbours: Mapping[str, Definition]  # the runs of its file, where it looks first for what it extends


class WrittenRuns:
    """A name is the run in its own folder; or else a shipped one, or one that `changes` adds.

    A run that a user added to another run's file comes last. A file that lacks its folder's run, as that of
    a folder that was renamed, defines nothing. Nor do the files with `faults`.
    """

    def __init__(
        self,
        shared: Raw,
        shipped: Raw,
        files: Mapping[str, Raw],
        changes: Raw,
        faults: Mapping[str, InputError],
    ) -> None:
        self._shared, self._faults = shared, faults
        self._changes = {str(name): own or {} for name, own in changes.items()}
        self.shipped = self._define(shipped)
        self._own: dict[str, Definition] = {}
        self._guests: dict[str, Definition] = {}
        for folder, runs in sorted(files.items()):
            if folder in runs:
                self._guests |= self._define(runs)
                self._own[folder] = self._guests[folder]
        added = {name: Definition(own, {}) for name, own in self._changes.items() if name not in self._guests}
        self._known = ChainMap(self._own, self.shipped, added, self._guests)

    @property
    def names(self) -> list[str]:
        return sorted(self._known.keys() - self._faults.keys())

    def is_saved(self, name: str) -> bool:
        return name in self._own or self._known[name] is self._guests.get(name)

    def settings(self, name: str, neighbours: Mapping[str, Definition] | None = None, user: str = "") -> Raw:
        """All of a run's settings. `user` is what builds on it, and has those `neighbours`."""
        lineage: list[Definition] = []
        while True:
            if name in self._faults and name not in (neighbours or {}):
                raise self._faults[name]
            definition = (neighbours or {}).get(name) or self._known.get(name)
            if definition is None or definition in lineage:
                raise InputError(
                    f"config: {user} builds on {name!r}, which is no run or builds on it in turn"
                )
            lineage.append(definition)
            if "extends" not in definition.settings:
                break
            user, name, neighbours = name, str(definition.settings["extends"]), definition.neighbours
        settings = self._shared
        for definition in reversed(lineage):
            settings = override(
                settings, {key: own for key, own in definition.settings.items() if key != "extends"}
            )
        return settings

    def _define(self, runs: Raw) -> dict[str, Definition]:
        definitions: dict[str, Definition] = {}
        for name, settings in runs.items():
            definitions[name] = Definition(merge(settings or {}, self._changes.get(name, {})), definitions)
        return definitions


def override(base: Raw, changes: Raw) -> dict[str, Any]:
    merged = merge(base, changes)
    if isinstance(data := changes.get("data"), Mapping) and "folder" in data:
        # A mistyped folder of one's own images must not be filled with VOC.
        merged["data"]["download"] = data.get("download", False)
    return merged
