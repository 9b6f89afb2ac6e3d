"""Writing detections for other tools: COCO results JSON, and the VOC devkit's text files."""

import json
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from mocodet.core.errors import InputError
from mocodet.core.files import write_text
from mocodet.data.dataset import Dataset
from mocodet.data.detections import COCO_KEYS, csv_text, read_detections, write_detections
from mocodet.data.tables import is_our_counts, is_our_video_table
from mocodet.data.text import read_json, read_text


def write_found(
    found: pd.DataFrame, out: Path, labels: Iterable[str], dataset: Dataset | None = None
) -> None:
    """Write detections in the format that the name asks for.

    Args:
        found: The detections. If they were read from COCO results, they keep their ids.
        out: FILE.csv, FILE.json for COCO results, or a folder for the devkit's files.
        labels: The classes, each of which has a devkit file.
        dataset: A COCO or YOLO data set, whose ids COCO results take; otherwise they go by name.

    Example:
        write_found(detector.detect("photo.jpg"), Path("found.json"), detector.labels)
    """
    if _is_folder(out):
        write_devkit(found, out, labels)
    elif out.suffix.lower() == ".json":
        write_coco_results(found, out, dataset)
    else:
        write_detections(found, out)


def check_replaceable(out: Path, labels: Iterable[str]) -> None:
    """Refuse if `write_found` would replace a file that is not an earlier output.

    An earlier output is known by being, to the byte, what would be written for its rows. Labels,
    another tool's results and an output that was edited since are not.
    """
    if _is_folder(out):
        files, is_ours = [_devkit_file(out, label) for label in labels], _is_our_devkit
    else:
        files, is_ours = [out], _is_our_json if out.suffix.lower() == ".json" else _is_our_csv
    for file in files:
        _check_ours(file, is_ours, f"--out {out}")


def check_counts_replaceable(file: Path) -> None:
    """Refuse a file unless it is new, empty or an earlier table of counts, as `check_replaceable` would."""
    _check_ours(file, is_our_counts, f"--counts {file}")


def write_coco_results(found: pd.DataFrame, path: Path, dataset: Dataset | None) -> None:
    rows = [
        (_given_ids(row) if "image_id" in found else coco_ids(dataset, row.image, row.label))
        | {"score": row.score, "bbox": [row.xmin, row.ymin, row.xmax - row.xmin, row.ymax - row.ymin]}
        for row in found.itertuples()
    ]
    write_text(path, json.dumps(rows))


def coco_ids(dataset: Dataset | None, image: str, label: str) -> dict[str, int | str]:
    """A result's ids, exactly as the data set's file has them."""
    if not dataset or not (numbering := dataset.numbering.get(image)):
        return {"image_id": image, "category_id": label}
    if numbering.image is not None and label in numbering.ids:
        return {"image_id": numbering.image, "category_id": numbering.ids[label]}
    index = next((key for key, name in numbering.labels.items() if name == label), None)
    if not numbering.labels and label.isdecimal():
        index = label
    if index is None:
        raise InputError(f"{dataset.root}: has no id for the label {label!r}; leave it out with --classes")
    # YOLO's tools count from 0 or from 1, so the name says which class is meant.
    return {
        "image_id": image,
        "category_id": int(index) if index.isdecimal() else index,
        "category_name": label,
    }


def write_devkit(found: pd.DataFrame, folder: Path, labels: Iterable[str]) -> None:
    for label in labels:
        lines = (
            f"{row.image} {row.score} {row.xmin + 1} {row.ymin + 1} {row.xmax} {row.ymax}\n"
            for row in found[found["label"] == label].itertuples()
        )
        write_text(_devkit_file(folder, label), "".join(lines))


def file_name(text: str) -> str:
    """With what a file's name cannot hold escaped as in a URL."""
    return re.sub(r'[%/\\:*?"<>|\x00-\x1f]', lambda found: f"%{ord(found[0]):02X}", text)


def _check_ours(file: Path, is_ours: Callable[[Path], bool], option: str) -> None:
    try:
        replaceable = not file.exists() or not file.stat().st_size or is_ours(file)
    except InputError:
        replaceable = False
    if not replaceable:
        raise InputError(
            f"{option}: would replace {file}, which is not an unchanged output of mocodet; "
            "choose another name, or delete the file first"
        )


def _is_folder(out: Path) -> bool:
    return out.is_dir() or not out.suffix


def _devkit_file(folder: Path, label: str) -> Path:
    return folder / f"comp3_det_test_{file_name(label)}.txt"


def _given_ids(row: Any) -> dict[str, Any]:
    return {key: getattr(row, key) for key in COCO_KEYS if getattr(row, key) is not None}


def _is_our_csv(file: Path) -> bool:
    if is_our_video_table(file):
        return True
    found = read_detections(file)
    are_labels = len(found) > 1 and (found["score"] == 1).all()  # true boxes, written as detections
    return not are_labels and csv_text(found).encode() == file.read_bytes()


def _is_our_json(file: Path) -> bool:
    rows = read_json(file)
    return (
        isinstance(rows, list)
        and all(
            isinstance(row, dict)
            and list(row) == [*(key for key in COCO_KEYS if key in row), "score", "bbox"]
            for row in rows
        )
        and json.dumps(rows) == read_text(file)
    )


def _is_our_devkit(file: Path) -> bool:
    read_detections(file)
    numbers = (field for line in read_text(file).splitlines() for field in line.split()[-5:])
    return all(re.fullmatch(r"-?\d+\.(0|\d*[1-9])|\S+e[-+]\d+", field) for field in numbers)
