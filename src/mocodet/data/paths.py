"""What paths say: the split that they name, and which of several files with one name they mean."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from mocodet.data.images import SUFFIXES
from mocodet.data.text import identifier, tidy

SPLIT_WORDS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
    "trainval": "trainval",
}
FEW = 4  # so many namesakes are compared one by one


class Namesakes:
    """Paths by their stems. A look-up stays quick where thousands of folders reuse one name."""

    def __init__(self, paths: Iterable[Path], spelling: Callable[[str], str] = tidy) -> None:
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        self._by_trait: dict[str, dict[tuple, list[Path]]] = {}
        for path in paths:
            self._by_stem[spelling(path.stem)].append(path)

    def __contains__(self, stem: str) -> bool:
        return stem in self._by_stem

    def near(self, stem: str, *places: tuple[str, ...]) -> list[Path]:
        """The paths with `stem`. Of many, only those whose folders share something rare with a place.

        A place is the parts of a folder's path, as making a Path takes longer than the look-up.
        """
        paths = self._by_stem.get(stem, [])
        if len(paths) <= FEW:
            return paths
        if stem not in self._by_trait:
            self._by_trait[stem] = defaultdict(list)
            for path in paths:
                for trait in _traits(path.parts[:-1]):
                    self._by_trait[stem][trait].append(path)
        index = self._by_trait[stem]
        groups = [index[trait] for place in places for trait in _traits(place) if trait in index] or [paths]
        most = max(FEW, min(map(len, groups)))
        return list(dict.fromkeys(path for group in groups if len(group) <= most for path in group))


@lru_cache(maxsize=2**16)
def _traits(parts: tuple[str, ...]) -> list[tuple]:
    """What two folders can share: the whole path, a split, or any run of names."""
    runs = {parts[start:end] for end in range(len(parts) + 1) for start in range(end)}
    return [("/whole", *parts), ("/split", _split_of(parts)), *sorted(runs)]


def split_of(path: Path) -> str | None:
    """The split that a path names, as do `valid/images` and `instances_train2017`.

    The innermost name decides, but a whole name beats a word: `train/test_tubes` is train.
    """
    return _split_of(path.parts)


def split_around(file: Path) -> str | None:
    """The split that a file's folder names."""
    return _split_of(file.parts[:-1])


@lru_cache(maxsize=2**16)
def _split_of(names: tuple[str, ...]) -> str | None:
    parts = [re.findall(r"[^\W\d_]+", part.lower()) for part in reversed(names)]
    words = (word for part in sorted(parts, key=lambda part: len(part) > 1) for word in reversed(part))
    return next((SPLIT_WORDS[word] for word in words if word in SPLIT_WORDS), None)


def written_path(name: str) -> Path:
    """A path that may have been written on another system."""
    return Path(name.strip().replace("\\", "/"))


def image_stem(written: Path) -> str:
    """The stem of a name that may hold dots, with or without an image's extension."""
    return tidy(written.stem if written.suffix.lower() in SUFFIXES else written.name)


def as_number(name: str) -> str:
    """What is left of a name such as 000012 or 1.50 once it has been taken for a number."""
    if name.isascii() and name.isdigit():
        return name.lstrip("0") or "0"
    try:
        return name if "_" in name else identifier(float(name))
    except ValueError:
        return name


def closest_paths(paths: list[Path], written: Path) -> list[Path]:
    """The paths whose folders end most like those of `written`."""
    if len(paths) < 2:
        return paths
    shared = [shared_tail(path.parts[:-1], written.parts[:-1]) for path in paths]
    most = max(shared)
    return [path for path, count in zip(paths, shared, strict=True) if count == most]


def shared_head(a: Sequence[str], b: Sequence[str]) -> int:
    """How many first parts two paths have in common."""
    return next((n for n, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


def shared_tail(a: Sequence[str], b: Sequence[str]) -> int:
    """How many last parts two paths have in common."""
    return shared_head(a[::-1], b[::-1])
