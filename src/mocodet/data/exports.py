"""Writing detections for other tools: COCO results JSON, and the VOC devkit's text files."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from mocodet.core.errors import InputError
from mocodet.core.files import write_text
from mocodet.data.dataset import Dataset
from mocodet.data.detections import write_detections


def write_found(
    found: pd.DataFrame, out: Path, labels: Iterable[str], dataset: Dataset | None = None, ids: bool = False
) -> None:
    """In the format that the name asks for. `ids` says that the images and labels are COCO's ids already."""
    if out.is_dir() or not out.suffix:
        write_devkit(found, out, labels)
    elif out.suffix.lower() == ".json":
        numbered = {
            name: pd.Series(map(_id, found[name]), found.index, object) for name in ("image", "label") if ids
        }
        write_coco_results(found.assign(**numbered), out, dataset)
    else:
        write_detections(found, out)


def write_coco_results(found: pd.DataFrame, path: Path, dataset: Dataset | None) -> None:
    """With the ids of a COCO or YOLO `dataset`; otherwise images and labels go by name."""
    rows = [
        coco_ids(dataset, row.image, row.label)
        | {"score": row.score, "bbox": [row.xmin, row.ymin, row.xmax - row.xmin, row.ymax - row.ymin]}
        for row in found.itertuples()
    ]
    write_text(path, json.dumps(rows))


def coco_ids(dataset: Dataset | None, image: str, label: str) -> dict[str, int | str]:
    if not dataset or not (numbering := dataset.numbering.get(image)):
        return {"image_id": image, "category_id": label}
    category = next((key for key, name in numbering.labels.items() if name == label), None)
    if category is None:
        raise InputError(f"{dataset.root}: has no id for the label {label!r}; leave it out with --classes")
    return {"image_id": _id(numbering.image) if numbering.image else image, "category_id": _id(category)}


def write_devkit(found: pd.DataFrame, folder: Path, labels: Iterable[str]) -> None:
    for label in labels:
        lines = (
            f"{row.image} {row.score} {row.xmin + 1} {row.ymin + 1} {row.xmax} {row.ymax}\n"
            for row in found[found["label"] == label].itertuples()
        )
        write_text(folder / f"comp3_det_test_{file_name(label)}.txt", "".join(lines))


def file_name(text: str) -> str:
    """With what a file's name cannot hold escaped as in a URL."""
    return re.sub(r'[%/\\:*?"<>|\x00-\x1f]', lambda found: f"%{ord(found[0]):02X}", text)


def _id(text: str) -> int | str:
    return int(text) if re.fullmatch(r"0|-?[1-9][0-9]*", text) else text
