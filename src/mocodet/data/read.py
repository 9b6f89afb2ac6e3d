"""Reading data sets in any known format."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import pandas as pd

from mocodet.core.errors import InputError
from mocodet.core.files import StrPath
from mocodet.data import (
    FORMATS,
    box_table,
    caltech,
    coco,
    createml,
    cvat,
    label_studio,
    labelme,
    pennfudan,
    pixel_rows,
    voc,
    yolo,
)
from mocodet.data.assemble import assemble
from mocodet.data.combine import combined
from mocodet.data.dataset import Dataset
from mocodet.data.entries import Entry
from mocodet.data.folder import Folder
from mocodet.data.images import image_names


class Reader(Protocol):
    def count_annotated(self, folder: Folder) -> int:
        """About how many images the folder annotates in this format. Malformed files count too."""

    def read(self, folder: Folder, notes: list[str]) -> list[Entry]:
        """The images and their boxes. What is skipped is added to `notes`."""


READERS: dict[str, Reader] = {
    "voc": voc,
    "coco": coco,
    "pennfudan": pennfudan,
    "yolo": yolo,
    "kitti": pixel_rows.KITTI,
    "dota": pixel_rows.DOTA,
    "cvat": cvat,
    "labelme": labelme,
    "label-studio": label_studio,
    "createml": createml,
    "csv": box_table,
}


def read_dataset(folder: StrPath, format: str | None = None, videos: bool = True) -> Dataset:
    """Read and check the data set in or below `folder`. Nothing is written there.

    Args:
        folder: The folder that holds the images and their annotations.
        format: One of `mocodet.data.FORMATS`; by default it is recognised from the files.
        videos: Without it, Caltech's annotations are read alone.

    Example:
        training, test = read_dataset("BCCD").partition()
    """
    dataset = _read(Path(folder), format, videos)
    if dataset.boxes.empty:
        raise _without_boxes(dataset)
    return dataset


def read_datasets(folders: Sequence[StrPath], format: str | None = None) -> Dataset:
    """Read several folders, in any mix of formats, as one data set whose root is the folder above them all.

    The first folder's images keep their names and splits. A later folder without splits of its own only
    adds training images, so the test images stay the same. A later copy of a training image corrects its
    boxes, and a later copy of a val or test image is skipped.

    Args:
        folders: The data sets, the main one first. One folder gives what `read_dataset` gives.
        format: The format of all of them; by default each one's is recognised.

    Example:
        dataset = read_datasets(["parts", "parts-corrected"])
    """
    distinct: dict[Path, Path] = {}
    for folder in map(Path, folders):
        distinct.setdefault(folder.resolve(), folder)
    if not distinct:
        raise InputError("no data set was given")
    first, *others = distinct.values()
    datasets = [read_dataset(first, format), *(_read(folder, format, True) for folder in others)]
    return combined(datasets) if others else datasets[0]


def read_unlabelled(folder: Path) -> Dataset:
    """The images in a folder, as a test split that has only names, paths and orientations."""
    paths = Folder(folder).images
    images = pd.DataFrame(
        {"image": image_names(paths), "path": list(map(str, paths)), "split": "test", "upright": True}
    )
    return Dataset(folder, "images", images, pd.DataFrame(columns=["image", "label"]))


def _read(folder: Path, format: str | None, videos: bool) -> Dataset:
    """A data set that has images, though perhaps only such without objects."""
    if format is not None and format not in FORMATS:
        raise InputError(f"unknown format {format!r}: choose from {', '.join(FORMATS)}")
    files = Folder(folder)
    if format == "caltech" or (not format and caltech.annotation_files(files)):
        return caltech.read(files, videos)
    notes: list[str] = []
    format = format or _recognise(files, notes)
    dataset = assemble(files.root, format, READERS[format].read(files, notes), notes)
    if dataset.images.empty:
        raise _without_boxes(dataset)
    return dataset


def _without_boxes(dataset: Dataset) -> InputError:
    causes = [note for note in dataset.notes if "skipped" in note]
    hint = f" ({causes[-1]})" if causes else ""
    return InputError(f"{dataset.root}: found no usable boxes in the {dataset.format} format{hint}")


def _recognise(files: Folder, notes: list[str]) -> str:
    """The first of READERS that is present, unless another annotates more than twice as many images."""
    counts = {name: reader.count_annotated(files) for name, reader in READERS.items()}
    counts["yolo"] *= not (counts["pennfudan"] or counts["kitti"] or counts["dota"])  # they have its names
    most = min(max(counts.values()), len(files.images))
    found = sorted(filter(counts.__getitem__, counts), key=lambda name: 2 * counts[name] < most)
    if not found and box_table.find_tables(files):
        return "csv"
    if not found:
        raise InputError(f"{files.root}: {_why_nothing(files)}")
    for other in found[1:]:
        notes.append(
            f"read as {found[0]}; to read the {other} annotations instead, set the format to {other}"
        )
    return found[0]


def _why_nothing(files: Folder) -> str:
    if not files.images:
        return "found no images"
    if labels := [file for file in files.with_suffix(".txt", ".xml") if "labels" in file.parts[:-1]]:
        return f"the label files, such as {labels[0]}, match no image's name, such as {files.images[0].name}"
    if tables := files.with_suffix(".csv", ".tsv"):
        return f"found no annotations; {tables[0]} has no header with {', '.join(box_table.NEEDED)}"
    return f"found no VOC XML, COCO JSON or YOLO text annotations, nor any of {', '.join(FORMATS[3:])}"
