"""What a YOLO data set says about itself: its class names and its splits."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from mocodet.core.errors import InputError
from mocodet.data.folder import Folder
from mocodet.data.paths import SPLIT_WORDS, shared_tail, written_path
from mocodet.data.text import read_bytes, read_lines, read_text, tidy

_USUAL_STEMS = ("data", "dataset")


@dataclass(frozen=True)
class Config:
    """The content of data.yaml; empty if there is none."""

    file: Path = Path()
    values: dict[str, Any] = field(default_factory=dict)


def find_configs(folder: Folder) -> list[Config]:
    """The outermost data.yaml, or one for each data set that lies beside another."""
    files = folder.with_suffix(".yaml", ".yml")
    files = [file for file in files if file.stem.lower() in _USUAL_STEMS] or [
        file for file in files if re.search(rb"\bnames\W*:", read_bytes(folder.root / file))
    ]
    configs = [Config(file, _load(folder.root / file)) for file in sorted(files, key=lambda f: len(f.parts))]
    for other in configs[1:]:
        if other.values.get("names") != configs[0].values.get("names"):
            raise InputError(f"{folder.root}: {configs[0].file} and {other.file} name different classes")
    by_home: dict[Path, Config] = {}
    for config in configs:
        if not any(home in by_home for home in config.file.parents):
            by_home[config.file.parent] = config
    return list(by_home.values()) or [Config()]


def is_class_list(file: Path) -> bool:
    return file.name.lower() in ("classes.txt", "labels.txt") or file.suffix in (".names", ".labels")


class ClassNames:
    """Names by index: those of data.yaml, or else of the class list nearest to a folder of labels."""

    def __init__(self, folder: Folder, config: Config) -> None:
        self.root = folder.root
        names = config.values.get("names")
        self.configured = _config_names(names, folder.root / config.file) if names else {}
        self.lists: dict[Path, list[Path]] = defaultdict(list)  # those in and below each folder
        for file in () if names else filter(is_class_list, folder.files):
            for parent in file.parents:
                self.lists[parent].append(file)
        self.known: dict[Path, dict[str, str]] = {}

    def for_folder(self, labels: Path) -> dict[str, str]:
        if not self.lists:
            return self.configured
        home = next(place for place in (labels, *labels.parents) if place in self.lists)
        if home not in self.known:
            depth = min(len(file.parts) for file in self.lists[home])
            first, *others = (self.root / file for file in self.lists[home] if len(file.parts) == depth)
            self.known[home] = _listed_names(first)
            for other in others:
                if _listed_names(other) != self.known[home]:
                    raise InputError(f"{first} and {other} name different classes; remove one")
        return self.known[home]


def configured_splits(folder: Folder, configs: list[Config], notes: list[str]) -> dict[Path, set[str | None]]:
    """The splits that data.yaml gives to images. A split that only repeats train is none."""
    if not any(config.values for config in configs):
        return {}
    below = defaultdict(list)
    for image in folder.images:
        for depth in range(len(image.parts)):
            below[image.parts[:depth]].append(image)
    places = {*below, *(file.parts for file in folder.with_suffix(".txt"))}
    splits: dict[Path, set[str | None]] = defaultdict(set)
    for config in configs:
        members: dict[str, set[Path]] = defaultdict(set)
        for split, source in _config_sources(config, places, notes):
            members[split].update(below.get(source.parts) or _listed_images(source, folder))
        for split, images in members.items():
            if split != "train" and images == members.get("train"):
                notes.append(f"{config.file}: {split} is the same as train, so it sets no images apart")
                continue
            for image in images:
                splits[image].add(split)
    return dict(splits)


def listed_splits(folder: Folder) -> dict[Path, set[str | None]]:
    """The splits that lists such as train.txt give to images."""
    splits: dict[Path, set[str | None]] = defaultdict(set)
    for source in folder.split_lists():
        for image in () if folder.image_beside(source) else _listed_images(source, folder):
            splits[image].add(SPLIT_WORDS[source.stem.lower()])
    return dict(splits)


def _load(path: Path) -> dict[str, Any]:
    try:
        # The base loader builds only strings, so classes called "no" or "010" keep their names.
        values = yaml.load(read_text(path), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = f", line {mark.line + 1}" if mark else ""
        raise InputError(f"{path}{line}: not valid YAML: {getattr(error, 'problem', error)}") from None
    if not isinstance(values, dict):
        raise InputError(f"{path}: expected keys such as train, val and names")
    return {key.lower(): value for key, value in values.items()}


def _config_names(names: Any, path: Path) -> dict[str, str]:
    by_index = dict(enumerate(names)) if isinstance(names, list) else names
    if not isinstance(by_index, dict) or not all(isinstance(n, str) and n.strip() for n in by_index.values()):
        raise InputError(f"{path}: names must list the classes, as in names: [cat, dog]")
    return {str(index): tidy(name) for index, name in by_index.items()}


def _listed_names(path: Path) -> dict[str, str]:
    names = [tidy(line) for line in read_text(path).rstrip().splitlines()]
    if "" in names:
        line = names.index("") + 1
        raise InputError(f"{path}, line {line}: a blank line leaves the class numbers unclear; remove it")
    return {str(index): name for index, name in enumerate(names)}


def _config_sources(config: Config, places: set[tuple[str, ...]], notes: list[str]) -> list[tuple[str, Path]]:
    """Each split of data.yaml with a folder or a list of its images."""
    sources = []
    for key in filter(SPLIT_WORDS.__contains__, config.values):
        value = config.values[key]
        for written in value if isinstance(value, list) else [value]:
            if written in ("", "~", "null"):
                continue
            if place := _locate(written_path(str(written)), config, places):
                sources.append((SPLIT_WORDS[key], place))
            else:
                notes.append(f"{config.file}: found nothing at {key}: {written}; going by folder names")
    return sources


def _locate(written: Path, config: Config, places: set[tuple[str, ...]]) -> Path | None:
    """Where a path points or, if it is stale, the one place that ends like it."""
    home, base = config.file.parent, written_path(str(config.values.get("path", "")))
    for start in (home / base, home):
        if (direct := Path(os.path.normpath(start / written))).parts in places:
            return direct
    named = sum(part != ".." for part in written.parts)
    fits = {}
    for place in places:
        shared = shared_tail(place, (base / written).parts)
        # One of the two paths must end with all of the other: test/images is not train/images.
        if shared and (shared >= named or place[:-shared] in ((), home.parts)):
            fits[place] = shared, place[: len(home.parts)] == home.parts
    closest = max(fits.values(), default=None)
    best = [place for place, fit in fits.items() if fit == closest]
    return Path(*best[0]) if len(best) == 1 else None


def _listed_images(source: Path, folder: Folder) -> list[Path]:
    return [folder.listed_image(line, source, where) for where, line in read_lines(folder.root / source)]
