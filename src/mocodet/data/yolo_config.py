"""What a YOLO data set says about itself: its class names and its splits."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from mocodet.core.errors import InputError
from mocodet.data.folder import SPLIT_WORDS, Folder, shared_tail, written_path
from mocodet.data.text import read_bytes, read_lines, read_text, tidy

_USUAL_STEMS = ("data", "dataset")


@dataclass(frozen=True)
class Config:
    """The content of data.yaml; empty if there is none."""

    file: Path = Path()
    values: dict[str, Any] = field(default_factory=dict)


def find_config(folder: Folder) -> Config:
    files = folder.with_suffix(".yaml", ".yml")
    files = [file for file in files if file.stem.lower() in _USUAL_STEMS] or [
        file for file in files if re.search(rb"\bnames\W*:", read_bytes(folder.root / file))
    ]
    configs = [Config(file, _load(folder.root / file)) for file in sorted(files, key=lambda f: len(f.parts))]
    for other in configs[1:]:
        if other.values.get("names") != configs[0].values.get("names"):
            raise InputError(f"{folder.root}: {configs[0].file} and {other.file} name different classes")
    return configs[0] if configs else Config()


def is_class_list(file: Path) -> bool:
    return file.name.lower() in ("classes.txt", "labels.txt") or file.suffix in (".names", ".labels")


def class_names(folder: Folder, config: Config, labels: Path, lists: list[Path]) -> dict[str, str]:
    """Names by index for the folder `labels`: those of data.yaml, or else of the nearest class list."""
    if config.values.get("names"):
        return _config_names(config.values["names"], folder.root / config.file)
    if not lists:
        return {}

    def closeness(file: Path) -> tuple[int, int]:
        return len({*file.parents} & {labels, *labels.parents}), -len(file.parts)

    best = max(map(closeness, lists))
    first, *others = (folder.root / file for file in lists if closeness(file) == best)
    names = _listed_names(first)
    for other in others:
        if _listed_names(other) != names:
            raise InputError(f"{first} and {other} name different classes; remove one")
    return names


def declared_splits(folder: Folder, config: Config, notes: list[str]) -> dict[Path, set[str | None]]:
    """The splits that data.yaml, or else lists such as train.txt, give to images."""
    sources = _config_sources(folder, config, notes) or [
        (SPLIT_WORDS[file.stem.lower()], file)
        for file in folder.split_lists()
        if not folder.image_beside(file)
    ]
    splits: dict[Path, set[str | None]] = defaultdict(set)
    for split, source in sources:
        for image in _images_in(source, folder):
            splits[image].add(split)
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


def _config_sources(folder: Folder, config: Config, notes: list[str]) -> list[tuple[str, Path]]:
    """Each split of data.yaml with a folder or a list of its images."""
    places = {
        parent for home in {image.parent for image in folder.images} for parent in (home, *home.parents)
    }
    places.update(folder.with_suffix(".txt"))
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


def _locate(written: Path, config: Config, places: set[Path]) -> Path | None:
    """Where a path points or, if it is stale, the one place that ends like it."""
    home = config.file.parent
    for base in (home / written_path(str(config.values.get("path", ""))), home):
        if (direct := Path(os.path.normpath(base / written))) in places:
            return direct
    named = sum(part != ".." for part in written.parts)
    tails = {place: shared_tail(place, written) for place in places}
    # One of the two paths must end with all of the other: test/images is not train/images.
    fits = {p: n for p, n in tails.items() if n and (n >= named or p in (_tail(p, n), home / _tail(p, n)))}
    best = [place for place, shared in fits.items() if shared == max(fits.values())]
    return best[0] if len(best) == 1 else None


def _tail(path: Path, count: int) -> Path:
    return Path(*path.parts[-count:])


def _images_in(source: Path, folder: Folder) -> list[Path]:
    if (folder.root / source).is_dir():
        return [image for image in folder.images if image.is_relative_to(source)]
    images = []
    for where, line in read_lines(folder.root / source):
        image = folder.image_named(line, source)
        if image is None:
            raise InputError(f"{where}: the image {line} is missing")
        images.append(image)
    return images
