"""Reading a data set in any known format."""

from pathlib import Path

from mocodet.data import coco, voc, yolo
from mocodet.data.assemble import assemble
from mocodet.data.dataset import Dataset
from mocodet.data.folder import Folder
from mocodet.errors import InputError
from mocodet.files import StrPath

READERS = {"voc": voc, "coco": coco, "yolo": yolo}


def read_dataset(folder: StrPath, format: str | None = None) -> Dataset:
    """Read and check the data set in or below `folder`. Nothing is written there."""
    if format is not None and format not in READERS:
        raise InputError(f"unknown format {format!r}: choose from {', '.join(READERS)}")
    files = Folder(Path(folder))
    notes: list[str] = []
    format = format or _recognise(files, notes)
    return assemble(files.root, format, READERS[format].read(files, notes), notes)


def _recognise(files: Folder, notes: list[str]) -> str:
    """The first of READERS that is present, unless another annotates more than twice as many images."""
    counts = {name: reader.count_annotated(files) for name, reader in READERS.items()}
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
