"""Finding the images and labels of a data set that a detection file refers to."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from mocodet.core.boxes import CORNERS
from mocodet.core.errors import InputError
from mocodet.data.caltech_results import read_results, video_of
from mocodet.data.dataset import Dataset
from mocodet.data.detections import COLUMNS, is_coco_results, read_detections
from mocodet.data.folder import closest_paths, image_stem, written_path
from mocodet.data.label_map import LabelMap, listing
from mocodet.data.text import identifier, tidy


def aligned_detections(
    path: Path, dataset: Dataset, split: str, label_map: Path | None = None, notes: list[str] | None = None
) -> pd.DataFrame:
    """Read detections under the data set's own names, without those that the label map leaves out."""
    table = aligned_images(path, dataset, split)
    labels = aligned_labels(table, path, dataset, label_map, [] if notes is None else notes)
    return table.assign(label=labels)[COLUMNS].dropna()


def aligned_images(path: Path, dataset: Dataset, split: str) -> pd.DataFrame:
    """Read detections, with their images' names as they were `written`. Of namesakes, `split` decides."""
    table = _sampled_frames(path, dataset, split) if dataset.format == "caltech" else read_detections(path)
    check_pixels(table, path)
    images = _Images(dataset, split, is_coco_results(path), path)
    names = {written: images.find(written) for written in table["image"].unique()}
    return table.assign(image=table["image"].map(names), written=table["image"])


def aligned_labels(
    table: pd.DataFrame, path: Path, dataset: Dataset, label_map: Path | None, notes: list[str]
) -> pd.Series:
    """Each row's label in the data set. With a map, one that neither it nor the data set knows has none."""
    labels, by_id = table["label"], is_coco_results(path)
    tables = {id(numbering.labels): numbering.labels for numbering in dataset.numbering.values()}
    known = set(dataset.labels).union(*(own.values() for own in tables.values()))
    if label_map:  # the detector's ids are then not the data set's
        names = {written: tidy(written) for written in labels.unique() if tidy(written) in known}
        names |= LabelMap.read(label_map).resolve(labels.unique().tolist(), known)
        if len(others := labels[~labels.isin(names)]):
            notes.append(
                f"left out {len(others)} detections that {label_map} has no label for: {listing(set(others))}"
            )
        return labels.map({written: label for written, label in names.items() if label})
    if by_id:
        labels = pd.Series(
            [
                dataset.numbering[image].labels.get(label, label) if image in dataset.numbering else label
                for image, label in zip(table["image"], labels, strict=True)
            ],
            table.index,
        )
    return labels.map({written: _find_label(written, known, by_id, path) for written in labels.unique()})


def check_pixels(table: pd.DataFrame, path: Path) -> None:
    if len(table) and 0 < table[CORNERS].to_numpy().max() <= 1:
        raise InputError(f"{path}: the boxes are fractions of the image's size; give them in pixels")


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

    def __init__(self, dataset: Dataset, split: str, by_id: bool, source: Path) -> None:
        self.source = source
        self.names = dict(zip(map(Path, dataset.images["path"]), dataset.images["image"], strict=True))
        self.scored = set(dataset.subset(split).images["image"])
        self.exact, self.by_stem, self.by_number = defaultdict(list), defaultdict(list), defaultdict(list)
        self.has_ids = by_id and dataset.format == "coco"
        for path, name in self.names.items():
            self.exact[dataset.numbering[name].image if self.has_ids else name].append(path)
            self.by_stem[tidy(path.stem)].append(path)
            self.by_number[_as_number(path.stem)].append(path)

    def find(self, written: str) -> str:
        names = [self.names[path] for path in self._candidates(written)]
        if not names:
            kind = "id" if self.has_ids else "name"
            raise InputError(f"{self.source}: no image of the data set has the {kind} {written!r}")
        scored = [name for name in names if name in self.scored]
        if len(scored) > 1:
            fix = "score one split at a time" if self.has_ids else "give its path"
            raise InputError(
                f"{self.source}: the image {written!r} could be {scored[0]} or {scored[1]}; {fix}"
            )
        return (scored or names)[0]

    def _candidates(self, written: str) -> list[Path]:
        if written in self.exact:
            return self.exact[written]
        if self.has_ids and written.isdigit():
            return []
        path = written_path(written)
        # A stem may itself end like an image's name: photo.png.jpg.
        namesakes = self.by_stem.get(image_stem(path)) or self.by_stem.get(tidy(path.name))
        if not namesakes:
            return self.by_number.get(_as_number(written), [])
        closest = closest_paths(namesakes, path)
        return [other for other in closest if other.name == path.name] or closest


def _find_label(written: str, known: Collection[str], by_id: bool, source: Path) -> str:
    if tidy(written) in known:
        return tidy(written)
    equal = [label for label in known if _as_number(label) == _as_number(written)]
    if len(equal) == 1:
        return equal[0]
    cause = f"the label {written!r} is unknown"
    if by_id:
        cause = f"the category_id {written} is neither an id in the data set's files nor a label"
    raise InputError(f"{source}: {cause}; the data set's labels are {listing(known)}. See --label-map")


def _as_number(name: str) -> str:
    """What is left of a name such as 000012 or 1.50 once it has been taken for a number."""
    if name.isascii() and name.isdigit():
        return name.lstrip("0") or "0"
    try:
        return name if "_" in name else identifier(float(name))
    except ValueError:
        return name
