"""The files of a data set, and which of them belong together."""

import os
import re
from collections import defaultdict
from functools import lru_cache
from pathlib import Path

from mocodet.core.errors import InputError
from mocodet.data.images import SUFFIXES
from mocodet.data.text import tidy

MAX_DEPTH = 6
MAX_FILES = 1_000_000
_SKIPPED = {"__MACOSX", "SegmentationClass", "SegmentationObject"}  # they reuse the images' stems
SPLIT_WORDS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
    "trainval": "trainval",
}


class Folder:
    """An index of the files under `root`. All of its paths are relative to `root`."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.files = _walk(root)
        self._suffixes = [file.suffix.lower() for file in self.files]
        self.images = self.with_suffix(*SUFFIXES)
        self._by_stem = defaultdict(list)
        for image in self.images:
            self._by_stem[tidy(image.stem)].append(image)

    def with_suffix(self, *suffixes: str) -> list[Path]:
        return [file for file, suffix in zip(self.files, self._suffixes, strict=True) if suffix in suffixes]

    def split_lists(self) -> list[Path]:
        """The text files that are named after a split."""
        return [file for file in self.with_suffix(".txt") if file.stem.lower() in SPLIT_WORDS]

    def has_image(self, stem: str) -> bool:
        return tidy(stem) in self._by_stem

    def image_beside(self, annotation: Path, hint: str = "") -> Path | None:
        """The image that has an annotation file's stem; `hint` is a file name that settles a tie."""
        images = self._namesakes(annotation.stem, split_of(annotation.parent))
        return self._nearest(images, annotation, written_path(hint).name)

    def image_named(self, name: str, source: Path) -> Path | None:
        """The image that `source` refers to, by a path that may be stale or lack its extension."""
        written = written_path(name)
        split = split_of(source.parent) or split_of(Path(*written.parent.parts[-2:]))
        images = closest_paths(self._namesakes(image_stem(written), split), written)
        return self._nearest(images, source, written.name)

    def _namesakes(self, stem: str, split: str | None) -> list[Path]:
        """The images with this stem, but for those in another split's folder."""
        images = self._by_stem.get(tidy(stem), [])
        return [image for image in images if not split or split_of(image.parent) in (split, None)]

    def _nearest(self, images: list[Path], source: Path, name: str) -> Path | None:
        def closeness(image: Path) -> tuple[bool, int, bool, bool]:
            return (
                image.parent == source.parent,
                len(set(image.parent.parts) & set(source.parent.parts)),
                split_of(image.parent) == split_of(source.with_suffix("")),
                image.name == name,
            )

        if len(images) < 2:
            return images[0] if images else None
        best, second, *_ = sorted(images, key=closeness, reverse=True)
        if closeness(best) == closeness(second):
            raise InputError(f"{self.root / source}: could mean {best} or {second}; remove or rename one")
        return best


@lru_cache(maxsize=1024)
def split_of(path: Path) -> str | None:
    """The split that a path names, as do `valid/images` and `instances_train2017`.

    The innermost name decides, but a whole name beats a word: `train/test_tubes` is train.
    """
    parts = [re.findall(r"[^\W\d_]+", part.lower()) for part in reversed(path.parts)]
    words = (word for part in sorted(parts, key=lambda part: len(part) > 1) for word in reversed(part))
    return next((SPLIT_WORDS[word] for word in words if word in SPLIT_WORDS), None)


def written_path(name: str) -> Path:
    """A path that may have been written on another system."""
    return Path(name.strip().replace("\\", "/"))


def image_stem(written: Path) -> str:
    """The stem of a name that may hold dots, with or without an image's extension."""
    return tidy(written.stem if written.suffix.lower() in SUFFIXES else written.name)


def closest_paths(paths: list[Path], written: Path) -> list[Path]:
    """The paths whose folders end most like those of `written`."""
    if len(paths) < 2:
        return paths
    shared = [shared_tail(path.parent, written.parent) for path in paths]
    most = max(shared)
    return [path for path, count in zip(paths, shared, strict=True) if count == most]


def shared_tail(a: Path, b: Path) -> int:
    """How many last parts two paths have in common."""
    pairs = list(zip(reversed(a.parts), reversed(b.parts), strict=False))
    return next((n for n, (x, y) in enumerate(pairs) if x != y), len(pairs))


def _walk(root: Path) -> list[Path]:
    if not root.is_dir():
        cause = "not a folder; give the folder that holds the data set" if root.exists() else "no such folder"
        raise InputError(f"{root}: {cause}")
    files: list[Path] = []
    for current, folders, names in os.walk(root, onerror=_refuse, followlinks=True):
        here, real = Path(current).relative_to(root), Path(current).resolve()
        folders[:] = [
            name
            for name in sorted(folders)
            if len(here.parts) < MAX_DEPTH
            and not (name.startswith(".") or name in _SKIPPED)
            and not (name == "results" and (real / name / "cache").is_dir())  # of `mocodet train .`
            and not real.is_relative_to((real / name).resolve())  # a link back up
        ]
        files += [here / name for name in sorted(names) if not name.startswith(".")]
        if len(files) > MAX_FILES:
            raise InputError(f"{root}: holds more than the limit of {MAX_FILES:,} files")
    return files


def _refuse(error: OSError) -> None:
    raise InputError(f"{error.filename}: {error.strerror}")
