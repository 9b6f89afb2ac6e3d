"""Which of a data set's classes a detector means by a number."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from mocodet.core.errors import InputError
from mocodet.data.dataset import Dataset
from mocodet.data.entries import Numbering
from mocodet.data.paths import as_number, image_stem, written_path

OPTION = "--first-class-id"


def labels_by_id(table: pd.DataFrame, path: Path, dataset: Dataset, first_id: int | None) -> pd.Series:
    """Each row's label, with the data set's name in place of a number that stands for one.

    `first_id` is the detector's number for the data set's first class. By default the file must show it.
    """
    # Without names, a YOLO data set's labels are its indices.
    unnamed = {label: label for label in dataset.labels} if dataset.format == "yolo" else {}
    classes = {
        image: dataset.numbering.get(image, Numbering()).labels or unnamed
        for image in table["image"].unique()
    }
    # Images share a few tables of classes, so each number is looked up once in each table.
    tables = {id(own): own for own in classes.values()}
    keys = list(zip((id(classes[image]) for image in table["image"]), table["label"], strict=True))
    numbered = [(key, label) for key, label in dict.fromkeys(keys) if label.isdecimal() and tables[key]]

    def reading(first: int | None) -> dict[tuple[int, str], str | None]:
        """None stands for the data set's own ids."""
        shifts = {key: 0 if first is None else _lowest(own, dataset) - first for key, own in tables.items()}
        return {(key, label): tables[key].get(str(int(label) + shifts[key])) for key, label in numbered}

    if first_id is None and numbered:
        fitting = [first for first in (0, 1) if all(reading(first).values())]
        first_id = _first_id(table, path, dataset, fitting)
    names = reading(first_id)
    if first_id and (unknown := [label for (_, label), name in names.items() if not name]):
        raise InputError(f"{path}: no class has the number {unknown[0]} if they count from {first_id}")
    return pd.Series([names.get(key) or tables[key[0]].get(key[1], key[1]) for key in keys], table.index, str)


def _lowest(classes: Mapping[str, str], dataset: Dataset) -> int:
    ids = (int(key) for key in classes if key.isdecimal())
    return 0 if dataset.format == "yolo" else min(ids, default=0)


def _first_id(table: pd.DataFrame, path: Path, dataset: Dataset, fitting: list[int]) -> int | None:
    """Of the `fitting` numbers for the first class, the one that the file means."""
    is_results = "category_id" in table
    if is_results and 1 in fitting and _is_from_ultralytics(table):
        return 1
    if dataset.format == "yolo" and not is_results:
        return 0
    if dataset.format != "yolo" and is_results:
        return None
    if dataset.format != "yolo":
        raise InputError(
            f"{path}: numbers its classes, perhaps in another order than the data set's categories; "
            f"give {OPTION} 0 if the order is the same, or else a --label-map"
        )
    if len(fitting) == 2:
        raise InputError(
            f"{path}: has neither the first class nor the last, so its category ids may count from 0 or "
            f"from 1, as Ultralytics' do since late 2024; give {OPTION} 0 or {OPTION} 1"
        )
    return fitting[0] if fitting else 0


def _is_from_ultralytics(table: pd.DataFrame) -> bool:
    """It writes a file_name whose stem is the image_id, and has done so only since it counts from 1."""
    images = table.drop_duplicates("written")
    return all(
        isinstance(name, str) and as_number(image_stem(written_path(name))) == as_number(written)
        for name, written in zip(images["file_name"], images["written"], strict=True)
    )
