"""A folder of images without objects, added to a data set's training images."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from mocodet.core.errors import InputError
from mocodet.data.dataset import Dataset
from mocodet.data.folder import Folder
from mocodet.data.images import inspect_image


def with_negatives(dataset: Dataset, folder: Path) -> Dataset:
    """An image that the data set holds too is left out: it may have objects, or be a test image."""
    if not (files := Folder(folder).images):
        raise InputError(f"{folder}: this folder of negatives holds no images")
    seen, rows, notes = set(dataset.images["digest"]), [], list(dataset.notes)
    for file in files:
        info = inspect_image(path := (folder / file).resolve())
        if info.digest in seen:
            notes.append(f"{folder / file}: not taken as a negative, as it repeats another image")
            continue
        seen.add(info.digest)
        name, size = f"(negatives)/{file.as_posix()}", info.upright_size
        rows.append((name, str(path), *size, True, "train", name, info.digest))
    images = pd.DataFrame([*dataset.images.itertuples(index=False), *rows], columns=dataset.images.columns)
    return replace(dataset, images=images.sort_values("image", ignore_index=True), notes=tuple(notes))
