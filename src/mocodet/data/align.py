"""Finding the images and labels of a data set that a detection file refers to."""

from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from mocodet.core.boxes import CORNERS
from mocodet.core.errors import InputError
from mocodet.data.caltech_results import read_results, video_of
from mocodet.data.class_ids import labels_by_id
from mocodet.data.dataset import Dataset
from mocodet.data.detections import COLUMNS, check_pixels, read_detections, read_written
from mocodet.data.images import inspect_image
from mocodet.data.label_map import LabelMap, listing
from mocodet.data.paths import Namesakes, as_number, closest_paths, image_stem, written_path
from mocodet.data.text import identifier, tidy


def aligned_detections(
    path: Path,
    dataset: Dataset,
    split: str,
    label_map: Path | None = None,
    notes: list[str] | None = None,
    first_id: int | None = None,
) -> pd.DataFrame:
    """Read detections in any format, in pixels and under the data set's own names.

    Args:
        path: A detection file, or a folder of text files.
        dataset: The data set whose images were searched.
        split: The split that is meant where a name or an id fits several images.
        label_map: A file that translates labels. Rows that it has no label for are left out.
        notes: A list that is told what was left out.
        first_id: The detector's number for the first class, if the file does not show it.

    Example:
        found = aligned_detections(Path("runs/detect/val/predictions.json"), dataset, "val")
    """
    rows = aligned_rows(path, dataset, split, label_map, [] if notes is None else notes, first_id)
    return rows[COLUMNS].dropna()


def aligned_rows(
    path: Path, dataset: Dataset, split: str, label_map: Path | None, notes: list[str], first_id: int | None
) -> pd.DataFrame:
    """Every row of `aligned_images`, with the data set's label, or none, and its own as `written_label`."""
    table = aligned_images(path, dataset, split)
    labels = _aligned_labels(table, path, dataset, label_map, notes, first_id)
    return table.assign(label=labels, written_label=table["label"])


def aligned_images(path: Path, dataset: Dataset, split: str) -> pd.DataFrame:
    """Read detections, with their images' names as they were `written`.

    Of namesakes, `split` decides, and the column `contested` says where it did.
    """
    images = _images_of(dataset, split)
    if dataset.format == "caltech":
        table = _sampled_frames(path, dataset, split)
    else:
        table = read_written(path, images.has, images.labels)
    is_results = "file_name" in table
    files = table["file_name"] if is_results else [None] * len(table)
    # A file's name is surer than an id, which may be the number that its stem spells.
    keys = [
        (str(file), False) if file else (own, is_results)
        for own, file in zip(table["image"], files, strict=True)
    ]
    found = {(name, is_id): images.find(name, is_id, path) for name, is_id in dict.fromkeys(keys)}
    table = table.assign(
        image=pd.Series([found[key][0] for key in keys], table.index, str),
        contested=pd.Series([found[key][1] for key in keys], table.index, bool),
        written=table["image"],
    )
    if "fractions" in table and table["fractions"].any():
        sizes = {name: images.size_of(name) for name in table["image"].unique()}
        table[CORNERS] *= np.array([sizes[name] * 2 for name in table["image"]])
        table["fractions"] = False
    check_pixels(table, path)
    return table


def _aligned_labels(
    table: pd.DataFrame,
    path: Path,
    dataset: Dataset,
    label_map: Path | None,
    notes: list[str],
    first_id: int | None,
) -> pd.Series:
    """Each row's label in the data set. With a map, one that neither it nor the data set knows has none."""
    labels, known = table["label"], _images_of(dataset, "all").labels
    has_names = "category_name" in table and table["category_name"].notna().all()
    if label_map:  # the detector's ids are then not the data set's
        mapping = LabelMap.read(label_map)
        if has_names and not labels.isin(mapping.entries).any():
            labels = table["category_name"].astype(str)
        names = {written: tidy(written) for written in labels.unique() if tidy(written) in known}
        names |= mapping.resolve(labels.unique().tolist(), known)
        if len(others := labels[~labels.isin(names)]):
            notes.append(
                f"left out {len(others)} detections that {label_map} has no label for: {listing(set(others))}"
            )
        return labels.map({written: label for written, label in names.items() if label})
    by_id = "category_id" in table and not has_names
    if has_names:
        labels = table["category_name"].astype(str)
    elif by_id or "fractions" in table:
        labels = labels_by_id(table, path, dataset, first_id)
    return labels.map({written: _find_label(written, known, by_id, path) for written in labels.unique()})


def _sampled_frames(path: Path, dataset: Dataset, split: str) -> pd.DataFrame:
    """A detector may have run on every frame of the videos."""
    images = dataset.images["image"]
    table = (
        read_results(path, dataset.subset(split).images["image"]) if path.is_dir() else read_detections(path)
    )
    others = table["image"].map(video_of).isin(images.map(video_of)) & ~table["image"].isin(images)
    return table[~others].copy()


class _Images:
    """Finds an image by COCO id, name or path, or by the number that a spreadsheet made of its name."""

    def __init__(self, dataset: Dataset, split: str) -> None:
        self.root, self.table = dataset.root, dataset.images.set_index("image")
        self.names = dict(zip(map(Path, dataset.images["path"]), dataset.images["image"], strict=True))
        self.scored = set(dataset.subset(split).images["image"])
        self.by_name = {name: path for path, name in self.names.items()}
        self.by_stem, self.by_number = Namesakes(self.names), Namesakes(self.names, as_number)
        self.by_id = defaultdict(list)
        for path, name in self.names.items() if dataset.format == "coco" else ():
            self.by_id[identifier(dataset.numbering[name].image)].append(path)
        tables = {id(numbering.labels): numbering.labels for numbering in dataset.numbering.values()}
        self.labels = set(dataset.labels).union(*(own.values() for own in tables.values()))

    def has(self, written: str) -> bool:
        return bool(self._candidates(written, False))

    def find(self, written: str, is_id: bool, source: Path) -> tuple[str, bool]:
        """The image's name, and whether another image could be meant."""
        is_id = is_id and bool(self.by_id)
        names = [self.names[path] for path in self._candidates(written, is_id)]
        if not names:
            raise InputError(
                f"{source}: no image of the data set has the {'id' if is_id else 'name'} {written!r}"
            )
        scored = [name for name in names if name in self.scored]
        if len(scored) > 1:
            fix = "score one split at a time" if is_id else "give its path"
            raise InputError(f"{source}: the image {written!r} could be {scored[0]} or {scored[1]}; {fix}")
        return (scored or names)[0], len(names) > 1

    def size_of(self, name: str) -> tuple[int, int]:
        if "width" in self.table:
            return self.table.at[name, "width"], self.table.at[name, "height"]
        return inspect_image(self.root / self.by_name[name]).upright_size

    def _candidates(self, written: str, is_id: bool) -> list[Path]:
        if is_id and (written in self.by_id or written.isdigit()):
            return self.by_id.get(written, [])
        if written in self.by_name:
            return [self.by_name[written]]
        path = written_path(written)
        # A stem may itself end like an image's name: photo.png.jpg.
        stem = image_stem(path) if image_stem(path) in self.by_stem else tidy(path.name)
        if stem not in self.by_stem:
            return self.by_number.near(as_number(written))
        places = [path.parts[:-1]] if path.parts[:-1] else []
        closest = closest_paths(self.by_stem.near(stem, *places), path)
        return [other for other in closest if other.name == path.name] or closest


@lru_cache(maxsize=3)
def _images_of(dataset: Dataset, split: str) -> _Images:
    """Once for all of a command's files, of which there may be one for each image."""
    return _Images(dataset, split)


def _find_label(written: str, known: Collection[str], by_id: bool, source: Path) -> str:
    if tidy(written) in known:
        return tidy(written)
    equal = [label for label in known if as_number(label) == as_number(written)]
    if len(equal) == 1:
        return equal[0]
    cause = f"the label {written!r} is unknown"
    if by_id:
        cause = f"the category_id {written} is neither an id in the data set's files nor a label"
    raise InputError(f"{source}: {cause}; the data set's labels are {listing(known)}. See --label-map")
