"""A run's own `results/<run>/config.yaml`, which `mocodet train` writes and users edit."""

import re
from collections.abc import Mapping, MutableMapping
from io import StringIO
from pathlib import Path
from typing import Any

import yaml

from mocodet.core.errors import InputError
from mocodet.core.files import write_text
from mocodet.workflow.code import HOME

NAME = "config.yaml"
RESERVED = ("cache", "tables")  # the folders of `results/` that are no run's


def saved_names() -> list[str]:
    """The folders of `results/` that have such a file."""
    return sorted(file.parent.name for file in Path("results").glob(f"*/{NAME}"))


def saved_runs(name: str) -> dict[str, dict[str, Any]]:
    """The runs in the file of the run `name`: itself, and any that a user added. None if there is no file."""
    file = Path("results", checked_name(name, "runs"), NAME)
    if not file.exists() or not (content := read_yaml(file)):
        return {}
    runs = content.get("runs")
    if list(content) != ["runs"] or not isinstance(runs, dict):
        raise InputError(f"{file}: every setting must be indented below `runs:` and the run's name")
    if misplaced := [key for key, own in runs.items() if not isinstance(own, dict | None)]:
        raise InputError(f"{file}: {misplaced[0]} must be indented below `runs:` and the run's name")
    return {str(key): own or {} for key, own in runs.items()}


def save_run(name: str, changes: Mapping[str, Any]) -> None:
    """Set some of a run's settings. Its other settings, the file's other runs and all comments stay."""
    from ruamel.yaml import YAML  # which keeps comments, and is only needed here

    runs, file = saved_runs(name), Path("results", name, NAME)
    if name in runs and merge(runs[name], changes) == runs[name]:
        return
    editor = YAML()
    editor.preserve_quotes, editor.width = True, 4096
    text = file.read_text("utf-8-sig") if file.exists() else ""
    if not runs:
        advice = f"# Any setting of mocodet's config.yaml can be added here. Snakefile: {HOME / 'Snakefile'}"
        text = f"{advice}\n{text.strip()}\nruns:\n".replace("\n\nruns:", "\nruns:")
    document = editor.load(text)
    _set(document, {"runs": {name: changes}})
    editor.dump(document, edited := StringIO())
    write_text(file, edited.getvalue())


def checked_name(name: str, where: str) -> str:
    if not re.fullmatch(r"\w[\w.+-]*", name) or name in RESERVED:
        raise InputError(f"config: {where}: {name!r} cannot name a folder in results/")
    return name


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        return dict(yaml.safe_load(path.read_bytes()) or {})
    except (OSError, yaml.YAMLError, TypeError, ValueError) as error:
        raise InputError(f"{path}: not valid settings: {' '.join(str(error).split())}") from None


def merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with the single keys that `changes` sets, at any depth."""
    merged = dict(base)
    for key, value in changes.items():
        if isinstance(value, Mapping):
            inherited = base.get(key)
            value = merge(inherited if isinstance(inherited, Mapping) else {}, value)
        merged[key] = value
    return merged


def _set(document: MutableMapping, changes: Mapping[str, Any]) -> None:
    written = {str(key): key for key in document}  # a run may be called 2024
    for name, value in changes.items():
        key = written.get(name, _quoted(name))
        if isinstance(value, Mapping):
            if not isinstance(document.get(key), Mapping):
                document[key] = {}
            _set(document[key], value)
        elif key not in document or document[key] != value:
            document[key] = _quoted(value)


def _quoted(value: Any) -> Any:
    """PyYAML, which reads the file, takes more words for booleans and numbers than ruamel would quote."""
    from ruamel.yaml.scalarstring import DoubleQuotedScalarString

    if isinstance(value, list):
        return list(map(_quoted, value))
    if isinstance(value, str) and yaml.safe_dump(value, allow_unicode=True).startswith(("'", '"')):
        return DoubleQuotedScalarString(value)
    return value
