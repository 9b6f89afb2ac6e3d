"""Detecting objects in many files, on several cores. A file that cannot be used does not stop the others."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from uuid import UUID, uuid4

import joblib
import pandas as pd

from mocodet.core.errors import InputError
from mocodet.core.files import write_bytes
from mocodet.core.machine import free_memory
from mocodet.data import DRAWING_SUFFIX, EXPORT_RECORD, seq
from mocodet.data.dataset import Dataset
from mocodet.data.exports import file_name
from mocodet.data.images import SUFFIXES, image_names, inspect_image, load_image
from mocodet.detector import Detector

IMAGES_PER_PROCESS = 6  # a process takes as long to start as a few images take to scan
MAX_THREADS = 4  # threads start at once, but take turns outside the kernels
SHOWN_PROBABILITY, SHOWN_SCORE = 0.5, -0.5  # what drawings and exports show without a threshold


class Item(NamedTuple):
    name: str
    path: Path
    upright: bool = True


def find_images(arguments: Sequence[Path]) -> tuple[list[Path], list[str]]:
    """The images and videos' frames in some files and folders, and the faults met on the way."""
    paths, faults = [], []
    for argument in arguments:
        if not (files := sorted(_images_below(argument)) if argument.is_dir() else [argument]):
            faults.append(f"{argument}: this folder holds no images")
        for file in files:
            try:
                video = seq.open_video(file) if seq.is_video(file) else None
                paths += [seq.frame_path(file, k) for k in range(len(video.spans))] if video else [file]
                faults += [video.fault] if video and video.fault else []
            except InputError as error:
                faults.append(str(error))
    return list(dict.fromkeys(paths)), faults


def _images_below(folder: Path) -> Iterator[Path]:
    """Without hidden files, and without the drawings and exports that earlier commands left there."""
    for current, folders, names in os.walk(folder):
        folders[:] = [
            name
            for name in folders
            if not (name.startswith(".") or Path(current, name, EXPORT_RECORD).exists())
        ]
        for name in names:
            is_image = Path(name).suffix.lower() in {*SUFFIXES, ".seq"}
            if is_image and not (name.startswith(".") or name.endswith(DRAWING_SUFFIX)):
                yield Path(current, name)


def named(paths: Sequence[Path], dataset: Dataset | None) -> list[Item]:
    """With a `dataset`, under its names and turned as its boxes are."""
    if dataset is None:
        return list(map(Item, image_names(paths), paths))
    known = {(dataset.root / row.path).resolve(): row for row in dataset.images.itertuples()}
    if strangers := [path for path in paths if path.resolve() not in known]:
        raise InputError(f"{strangers[0]}: not an image of the data set in {dataset.root}")
    return [Item((row := known[path.resolve()]).image, path, row.upright) for path in paths]


@dataclass(frozen=True)
class Batch:
    models: tuple[Path, ...]
    classes: tuple[str, ...] | None = None
    threshold: float | None = None
    drawings: Path | None = None
    fast: bool = False
    folder: Path = field(default_factory=Path.cwd)  # workers may be left from a batch in another
    id: UUID = field(default_factory=uuid4)  # a later batch opens the files anew

    @property
    def detector(self) -> Detector:
        return _opened(self)

    def run(self, items: Sequence[Item], cores: int) -> Iterator[tuple[Item, pd.DataFrame | InputError]]:
        """Each item with its detections or its fault. The faults that show without scanning come first."""
        needs = {}
        for item in items:
            try:
                needs[item] = self.detector.memory(inspect_image(item.path).size, item.path)
            except InputError as error:
                yield item, error
        room = free_memory() // max(needs.values(), default=1)
        worthwhile = len(needs) // IMAGES_PER_PROCESS
        kind, most = ("processes", worthwhile) if worthwhile >= MAX_THREADS else ("threads", MAX_THREADS)
        parallel = joblib.Parallel(max(min(cores, room, most), 1), prefer=kind, return_as="generator")
        yield from zip(needs, parallel(map(joblib.delayed(self._detect), needs)), strict=True)

    def likely(self, found: pd.DataFrame) -> pd.DataFrame:
        """The detections to show to a person: those above the threshold, or by default the likely ones."""
        return (
            found if self.threshold is not None else found[found["score"] > found["label"].map(self._floors)]
        )

    def _detect(self, item: Item) -> pd.DataFrame | InputError:
        os.chdir(self.folder)
        try:
            pixels = load_image(item.path, item.upright)
        except InputError as error:
            return error
        found = self.detector.detect(pixels, self.threshold).assign(image=item.name)
        if self.drawings:
            from mocodet.data.draw import drawn

            shown = self.likely(found)
            picture = drawn(
                pixels, shown, [f" {score:.2f}" for score in shown["score"]], self.detector.labels
            )
            write_bytes(self.drawings / f"{file_name(item.name)}{DRAWING_SUFFIX}", picture)
        return found

    @property
    def _floors(self) -> dict[str, float]:
        chains = self.detector.chains
        return {
            label: SHOWN_PROBABILITY if own.stages else SHOWN_SCORE for own in chains for label in own.labels
        }


@lru_cache(1)
def _opened(batch: Batch) -> Detector:
    """Once in each process."""
    detector = Detector.open(batch.models)
    detector = detector.fast() if batch.fast else detector
    return detector.only(batch.classes) if batch.classes else detector
