"""Reading a data set in any known format."""

from pathlib import Path

import pandas as pd

from mocodet.core.errors import InputError
from mocodet.core.files import StrPath
from mocodet.data import FORMATS, caltech, coco, pennfudan, voc, yolo
from mocodet.data.assemble import assemble
from mocodet.data.dataset import Dataset
from mocodet.data.folder import Folder
from mocodet.data.images import image_names

READERS = {"voc": voc, "coco": coco, "pennfudan": pennfudan, "yolo": yolo}


def read_dataset(folder: StrPath, format: str | None = None, videos: bool = True) -> Dataset:
    """Read and check the data set in or below `folder`. Nothing is written there.

    Without `videos`, Caltech's annotations are read alone.
    """
    if format is not None and format not in FORMATS:
        raise InputError(f"unknown format {format!r}: choose from {', '.join(FORMATS)}")
    files = Folder(Path(folder))
    if format == "caltech" or (not format and caltech.annotation_files(files)):
        return caltech.read(files, videos)
    notes: list[str] = []
    format = format or _recognise(files, notes)
    return assemble(files.root, format, READERS[format].read(files, notes), notes)


def read_unlabelled(folder: Path) -> Dataset:
    """The images in a folder, as a test split that has only names, paths and orientations."""
    paths = Folder(folder).images
    images = pd.DataFrame(
        {"image": image_names(paths), "path": list(map(str, paths)), "split": "test", "upright": True}
    )
    return Dataset(folder, "images", images, pd.DataFrame(columns=["image", "label"]))


def _recognise(files: Folder, notes: list[str]) -> str:
    """The first of READERS that is present, unless another annotates more than twice as many images."""
    counts = {name: reader.count_annotated(files) for name, reader in READERS.items()}
    counts["yolo"] *= not counts["pennfudan"]  # both would read the same files
    most = min(max(counts.values()), len(files.images))
    found = sorted(filter(counts.__getitem__, counts), key=lambda name: 2 * counts[name] < most)
    if not found:
        missing = "VOC XML, COCO JSON or YOLO text annotations" if files.images else "images"
        raise InputError(f"{files.root}: found no {missing}")
    for other in found[1:]:
        notes.append(
            f"read as {found[0]}; to read the {other} annotations instead, set the format to {other}"
        )
    return found[0]
