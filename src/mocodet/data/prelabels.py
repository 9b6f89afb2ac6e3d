"""Writing detections as a data set that people correct in a labelling tool."""

import hashlib
import json
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image

from mocodet.core.boxes import CORNERS
from mocodet.core.errors import InputError
from mocodet.data import EXPORT_RECORD, seq
from mocodet.data.entries import Box
from mocodet.data.folder import RARE_SUFFIXES
from mocodet.data.images import SUFFIXES, inspect_image, load_image
from mocodet.data.layouts import LAYOUTS, Labelled
from mocodet.data.paths import SPLIT_WORDS
from mocodet.data.text import read_json

_RESERVED = {"classes", "labels", *SPLIT_WORDS}  # text files with these stems are not taken for labels


def write_prelabels(
    images: Iterable[tuple[str, Path | np.ndarray, pd.DataFrame]],
    labels: Sequence[str],
    format: str,
    out: Path,
) -> int:
    """Write a whole data set, with a copy of each image, and return its number of boxes.

    The folder appears only when it is complete.

    Args:
        images: Each image's name, its file or pixels, and its detections in the upright image.
        labels: The classes, in the order of their numbers.
        format: One of `mocodet.data.EXPORT_FORMATS`.
        out: A folder that `check_replaceable` accepts.

    Example:
        found = detector.detect("photo.jpg", threshold=0.5)
        write_prelabels([("photo", Path("photo.jpg"), found)], detector.labels, "yolo", Path("new"))
    """
    layout, labelled, taken = LAYOUTS[format], [], set(_RESERVED)
    with _replacing(out) as folder:
        (folder / layout.images).mkdir(exist_ok=True)
        for name, image, found in images:
            copy = _copy(image, folder / layout.images, _take_stem(name, taken))
            size = inspect_image(copy).upright_size
            labelled.append(Labelled(copy.name, *size, _boxes(found, size)))
        for name, text in layout.files(labelled, labels):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text.encode())
        (folder / EXPORT_RECORD).write_text(json.dumps(_digests(folder)))
        check_replaceable(out, [])  # detecting takes time, in which someone may have begun to correct
    return sum(len(own.boxes) for own in labelled)


def check_replaceable(out: Path, inputs: Sequence[Path]) -> None:
    """Refuse a folder unless it is new, empty or an earlier export that nobody has corrected since."""
    place = out.resolve()
    if not place.exists():
        return
    if not place.is_dir():
        raise InputError(f"--out {out}: is a file, but --as writes a folder")
    if any(path.resolve().is_relative_to(place) for path in (Path.cwd(), *inputs)):
        raise InputError(f"--out {out}: holds the images or the current folder; name a new folder")
    written = read_json(place / EXPORT_RECORD) if (place / EXPORT_RECORD).exists() else {}
    for name, digest in _digests(place).items():
        if written.get(name) != digest:
            cause = "has been changed since it was written" if name in written else "was not written by --as"
            raise InputError(f"--out {out}: its file {name} {cause}; name a new folder")


def _digests(folder: Path) -> dict[str, str]:
    files = (file for file in sorted(folder.rglob("*")) if file.is_file())
    return {
        file.relative_to(folder).as_posix(): hashlib.sha256(file.read_bytes()).hexdigest()
        for file in files
        if file.name not in (EXPORT_RECORD, ".DS_Store")
    }


@contextmanager
def _replacing(out: Path) -> Iterator[Path]:
    """Yield a scratch folder that becomes `out` if the block succeeds."""
    final = out.resolve()
    final.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=final.parent) as scratch:
        (new := Path(scratch, "new")).mkdir()
        yield new
        if final.exists():
            final.rename(Path(scratch, "old"))
        new.rename(final)


def _take_stem(name: str, taken: set[str]) -> str:
    """A stem that is unique in one folder, whatever the letter case. It is added to those `taken`."""
    if "/" in name:  # a path, as its stem is not unique
        name = name.rpartition(".")[0] or name
    stem = plain = re.sub(r'[/\\:*?"<>|\x00-\x1f]', "_", name).lstrip("._ ") or "image"
    copies = 1
    while stem.casefold() in taken:
        copies += 1
        stem = f"{plain}_{copies}"
    taken.add(stem.casefold())
    return stem


def _copy(image: Path | np.ndarray, folder: Path, stem: str) -> Path:
    """The same bytes, or a PNG file of a frame or of a format that labelling tools do not open."""
    if isinstance(image, Path) and seq.frame_number(image) is None:
        suffix = ".jpg" if image.suffix.lower() == ".jfif" else image.suffix.lower()
        if suffix in SUFFIXES - RARE_SUFFIXES:
            return shutil.copyfile(image, folder / f"{stem}{suffix}")
    Image.fromarray(load_image(image)).save(encoded := BytesIO(), "PNG")
    (copy := folder / f"{stem}.png").write_bytes(encoded.getvalue())
    return copy


def _boxes(found: pd.DataFrame, size: tuple[int, int]) -> list[Box]:
    """Within the image and to 0.01 pixels, as a data set's boxes are."""
    corners = found[CORNERS].to_numpy(float).clip(0, size * 2).round(2).tolist()
    boxes = (Box(label, tuple(own)) for label, own in zip(found["label"], corners, strict=True))
    return [
        box
        for box in dict.fromkeys(boxes)
        if min(box.corners[2] - box.corners[0], box.corners[3] - box.corners[1]) > 1.005
    ]
