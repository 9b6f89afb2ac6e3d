"""The files of a data set, and which of them belong together."""

import os
import re
from collections import defaultdict
from pathlib import Path, PurePosixPath

from mocodet.data.images import SUFFIXES
from mocodet.data.text import tidy
from mocodet.errors import InputError

MAX_DEPTH = 6
MAX_FILES = 1_000_000
_SKIPPED = {"__MACOSX", "SegmentationClass", "SegmentationObject"}  # they reuse the images' stems
_SPLIT_WORDS = {
    **dict.fromkeys(["train", "training", "trainval"], "train"),
    **dict.fromkeys(["val", "valid", "validation"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
}


class Folder:
    """An index of the files under `root`. All of its paths are relative to `root`."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.files = _walk(root)
        self.images = [file for file in self.files if file.suffix.lower() in SUFFIXES]
        self._by_stem = defaultdict(list)
        for image in self.images:
            self._by_stem[tidy(image.stem)].append(image)

    def with_suffix(self, *suffixes: str) -> list[Path]:
        return [file for file in self.files if file.suffix.lower() in suffixes]

    def image_beside(self, annotation: Path, hint: str = "") -> Path | None:
        """The image that has an annotation file's stem; `hint` is a file name that settles a tie."""
        split = split_of(annotation.parent)
        namesakes = self._by_stem.get(tidy(annotation.stem), [])
        namesakes = [image for image in namesakes if not split or split_of(image.parent) in (split, None)]
        return self._nearest(namesakes, annotation, written_path(hint).name)

    def image_named(self, name: str, source: Path) -> Path | None:
        """The image that `source` refers to, by a path that may be stale or lack its extension."""
        written = written_path(name)
        stem = written.stem if written.suffix.lower() in SUFFIXES else written.name
        namesakes = self._by_stem.get(tidy(stem), [])
        split = split_of(Path(written.parent.name)) or split_of(source.parent)
        shared = {image: shared_tail(image.parent.parts, written.parent.parts) for image in namesakes}
        namesakes = [image for image in namesakes if shared[image] == max(shared.values())]
        namesakes = [
            image
            for image in namesakes
            if shared[image] or not split or split_of(image.parent) in (split, None)
        ]
        return self._nearest(namesakes, source, written.name)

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


def split_of(path: Path) -> str | None:
    """The split that a path names, as do `valid/images` and `instances_train2017`."""
    words = re.findall(r"[^\W\d_]+", str(path).lower())
    return next((_SPLIT_WORDS[word] for word in reversed(words) if word in _SPLIT_WORDS), None)


def written_path(name: str) -> PurePosixPath:
    """A path that may have been written on another system."""
    return PurePosixPath(name.strip().replace("\\", "/"))


def shared_tail(a: tuple[str, ...], b: tuple[str, ...]) -> int:
    """How many last parts two paths have in common."""
    pairs = zip(reversed(a), reversed(b), strict=False)
    return next((n for n, (x, y) in enumerate(pairs) if x != y), min(len(a), len(b)))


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
            and not real.is_relative_to((real / name).resolve())  # a link back up
        ]
        files += [here / name for name in sorted(names) if not name.startswith(".")]
        if len(files) > MAX_FILES:
            raise InputError(f"{root}: holds more than the limit of {MAX_FILES:,} files")
    return files


def _refuse(error: OSError) -> None:
    raise InputError(f"{error.filename}: {error.strerror}")
