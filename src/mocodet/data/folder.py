"""The files of a data set, and which of them belong together."""

import os
import re
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from mocodet.core.errors import InputError
from mocodet.data import DRAWING_SUFFIX
from mocodet.data.images import SUFFIXES
from mocodet.data.paths import (
    SPLIT_WORDS,
    Namesakes,
    closest_paths,
    image_stem,
    shared_head,
    shared_tail,
    split_around,
    split_of,
    written_path,
)
from mocodet.data.text import json_kind, tidy

MAX_DEPTH = 6
MAX_FILES = 1_000_000
RARE_SUFFIXES = {".jfif", ".avif", ".gif", ".ppm", ".pgm"}  # people convert these before they label them
_SKIPPED = {"__MACOSX", "SegmentationClass", "SegmentationObject"}  # they reuse the images' stems
_IMAGE_FOLDERS = {"images", "jpegimages", "img", "imgs", "image_2"}
_YOLO_RUN = re.compile(r"(^|/)runs/(detect|segment|pose|obb|classify|(train|val|test)/exp\d*)$")
_UPLOAD_PREFIX = re.compile(r"^(?!(19|20)\d\d[01]\d[0-3]\d)[0-9a-f]{8}(-|__)")  # Label Studio's; not a date


class Folder:
    """An index of the files under `root`. All of its paths are relative to `root`."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.files = _walk(root)
        self._suffixes = [file.suffix.lower() for file in self.files]
        self.images = self.with_suffix(*SUFFIXES)
        self._by_stem = Namesakes(self.images)

    def with_suffix(self, *suffixes: str) -> list[Path]:
        return [file for file, suffix in zip(self.files, self._suffixes, strict=True) if suffix in suffixes]

    def json_files(self, kind: str | None) -> list[Path]:
        """The JSON files of one tool, as `json_kind` names it."""
        return [file for file, own in self._json_kinds.items() if own == kind]

    def split_lists(self) -> list[Path]:
        """The text files that are named after a split."""
        return [file for file in self.with_suffix(".txt") if file.stem.lower() in SPLIT_WORDS]

    def has_image(self, stem: str) -> bool:
        return self._index_with(stem) is not None

    @cached_property
    def annotating_texts(self) -> dict[tuple[str, ...], list[Path]]:
        """The text files that have an image's stem, by the parts of their folder."""
        found = defaultdict(list)
        for file in self.with_suffix(".txt"):
            if self.has_image(file.stem):
                found[file.parts[:-1]].append(file)
        return dict(found)

    def image_in(self, place: Path, annotation: Path) -> Path | None:
        """The image that has an annotation file's stem and lies in the folder `place`."""
        images = self._in_folder.get((place.parts, annotation.stem))
        if images is None:
            images = [own for own in self._namesakes(annotation.stem, place.parts) if own.parent == place]
        return self._nearest(images, annotation, "")

    def image_beside(self, annotation: Path, hint: str = "") -> Path | None:
        """The image that has an annotation file's stem; `hint` is a file name that settles a tie."""
        images = _in_split(self._namesakes(annotation.stem, annotation.parts[:-1]), split_around(annotation))
        return self._nearest(images, annotation, hint)

    def image_named(self, name: str, source: Path) -> Path | None:
        """The image that `source` refers to, by a path that may be stale or lack its extension."""
        written = written_path(name)
        split = split_around(source) or split_of(Path(*written.parts[-3:-1]))
        images = self._namesakes(image_stem(written), written.parts[:-1], source.parts[:-1], source.parts)
        return self._nearest(closest_paths(_in_split(images, split), written), source, name)

    def listed_image(self, name: str, source: Path, where: str) -> Path:
        """As `image_named`, for an image that must exist."""
        if image := self.image_named(name, source):
            return image
        raise InputError(f"{where}: the image {name} is missing")

    @cached_property
    def _json_kinds(self) -> dict[Path, str | None]:
        return {file: json_kind(self.root / file) for file in self.with_suffix(".json")}

    @cached_property
    def _in_folder(self) -> dict[tuple[tuple[str, ...], str], list[Path]]:
        found = defaultdict(list)
        for image in self.images:
            found[image.parts[:-1], image.stem].append(image)
        return found

    @cached_property
    def _by_loose_stem(self) -> tuple[Namesakes, Namesakes]:
        """With the images' upload prefixes, and without."""
        return Namesakes(self.images, _loose), Namesakes(self.images, _unprefixed)

    def _index_with(self, stem: str) -> tuple[Namesakes, str] | None:
        """Where a stem is found: as it is, or else as an upload or another system respells it."""
        if (exact := tidy(stem)) in self._by_stem:
            return self._by_stem, exact
        whole, bare = self._by_loose_stem
        ways = (whole, _loose(stem)), (whole, _unprefixed(stem)), (bare, _loose(stem))
        return next(((index, key) for index, key in ways if key and key in index), None)

    def _namesakes(self, stem: str, *places: tuple[str, ...]) -> list[Path]:
        found = self._index_with(stem)
        return found[0].near(found[1], *places) if found else []

    def _nearest(self, images: list[Path], source: Path, hint: str) -> Path | None:
        if len(images) < 2:
            return images[0] if images else None
        home, split, name = source.parts[:-1], split_of(source.with_suffix("")), written_path(hint).name

        def closeness(image: Path) -> tuple[int, ...]:
            place = image.parts[:-1]
            return (
                place == home,
                len(set(place) & set(home)),
                shared_head(place, home) + shared_tail(place, home),
                split_around(image) == split,
                image.name == name,
                any(part.lower() in _IMAGE_FOLDERS for part in place),  # and not a folder of previews
                image.suffix.lower() not in RARE_SUFFIXES,
            )

        best, second, *_ = sorted(images, key=closeness, reverse=True)
        if closeness(best) == closeness(second):
            raise InputError(f"{self.root / source}: could mean {best} or {second}; remove or rename one")
        return best


def _in_split(images: list[Path], split: str | None) -> list[Path]:
    """Without the images in another split's folder."""
    return [image for image in images if not split or split_around(image) in (split, None)]


def _loose(stem: str) -> str:
    """A stem without its letter case and what a web upload changes."""
    return re.sub(r"[^-\w.]", "", tidy(unquote(stem)).replace(" ", "_")).casefold()


def _unprefixed(stem: str) -> str:
    return _UPLOAD_PREFIX.sub("", _loose(stem))


def _walk(root: Path) -> list[Path]:
    if not root.is_dir():
        cause = "not a folder; give the folder that holds the data set" if root.exists() else "no such folder"
        raise InputError(f"{root}: {cause}")
    files: list[Path] = []
    for current, folders, names in os.walk(root, onerror=_refuse, followlinks=True):
        here = Path(current).relative_to(root)
        if here.parts and "args.yaml" in names and "weights" in folders:  # Ultralytics' run, under any name
            folders.clear()
            continue
        folders[:] = [name for name in sorted(folders) if _is_searched(root, here / name)]
        files += [
            here / name for name in sorted(names) if not (name[0] == "." or name.endswith(DRAWING_SUFFIX))
        ]
        if len(files) > MAX_FILES:
            raise InputError(f"{root}: holds more than the limit of {MAX_FILES:,} files")
    return files


def _is_searched(root: Path, folder: Path) -> bool:
    name, path = folder.name, root / folder
    return not (
        len(folder.parts) > MAX_DEPTH
        or name.startswith(".")
        or name in _SKIPPED
        or _YOLO_RUN.search(folder.as_posix())
        or (name == "results" and (path / "cache").is_dir())  # of `mocodet train .`
        or (path.is_symlink() and path.parent.resolve().is_relative_to(path.resolve()))  # a link back up
    )


def _refuse(error: OSError) -> None:
    raise InputError(f"{error.filename}: {error.strerror}")
