"""A label map: from a detector's names or ids for its classes to a data set's labels."""

import csv
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import yaml

from mocodet.core.errors import InputError
from mocodet.data.text import read_text, tidy


@dataclass(frozen=True)
class LabelMap:
    path: Path
    entries: dict[str, str]  # an empty target leaves the label out

    @classmethod
    def read(cls, path: Path) -> LabelMap:
        """A YAML or JSON mapping, or else lines of two cells."""
        entries: dict[str, str] = {}
        pairs = _mapping if path.suffix.lower() in (".yaml", ".yml", ".json") else _cells
        for where, name, label in pairs(path):
            if entries.setdefault(tidy(name), tidy(label)) != tidy(label):
                raise InputError(f"{where}: {tidy(name)!r} has been given another label before")
        if not entries:
            raise InputError(f"{path}: the label map is empty")
        return cls(path, entries)

    def resolve(self, written: Collection[str], known: Collection[str]) -> dict[str, str]:
        """The entries for the labels that were `written`. The others, such as a header, are not checked."""
        names = set(map(tidy, written))
        for name, label in self.entries.items():
            if name in known and name not in names and label in names and label not in known:
                raise InputError(f"{self.path}: put the detector's {label!r} first, and then {name!r}")
            if name in names and label and label not in known:
                raise InputError(f"{self.path}: {label!r} is not one of {listing(known)}")
        return {name: self.entries[tidy(name)] for name in written if tidy(name) in self.entries}


def listing(labels: Collection[str]) -> str:
    return ", ".join(sorted(labels)[:20]) + (", ..." if len(labels) > 20 else "")


def _mapping(path: Path) -> Iterator[tuple[str, str, str]]:
    """Nodes keep `no` and `007` as text, and show a key that is repeated."""
    try:
        root = yaml.compose(read_text(path).expandtabs(2))
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: not valid YAML or JSON: {' '.join(str(error).split())}") from None
    if not isinstance(root, yaml.MappingNode):
        raise InputError(f"{path}: expected a mapping, such as `airplane: aeroplane`")
    for key, value in root.value:
        where = f"{path}, line {key.start_mark.line + 1}"
        if not (isinstance(key, yaml.ScalarNode) and isinstance(value, yaml.ScalarNode)):
            raise InputError(f"{where}: expected one label for each of the detector's")
        yield where, key.value, "" if value.tag.endswith(":null") else value.value


def _cells(path: Path) -> Iterator[tuple[str, str, str]]:
    for number, line in enumerate(read_text(path).splitlines(), 1):  # not stripped: a last tab ends a cell
        if not line.strip() or line.startswith("#"):
            continue
        where = f"{path}, line {number}"
        splits = (next(csv.reader([line], delimiter=mark, skipinitialspace=True)) for mark in "\t;,:")
        cells = next((cells for cells in splits if len(cells) > 1), [])
        if not cells or any(map(str.strip, cells[2:])):
            raise InputError(f"{where}: expected the detector's label, a comma and the data set's")
        if cells[0].strip():
            yield where, cells[0], cells[1]
