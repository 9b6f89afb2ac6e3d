"""One class's model, from release 5's file or from a detector's."""

import h5py

from mocodet.baselines.dpm.model import Model
from mocodet.baselines.dpm.release5 import read_release5
from mocodet.core import hdf5
from mocodet.core.files import StrPath
from mocodet.learners.folds import UNSEEN


def read_model(path: StrPath, label: str, fold: int = UNSEEN) -> Model:
    """With a `fold`, the model that training made without it."""
    if not h5py.is_hdf5(path):
        return read_release5(path, label)
    if fold != UNSEEN:
        return hdf5.load(path, f"folds/{fold}", Model)
    return {own.label: own for own in hdf5.load(path, "baseline/models", tuple[Model, ...])}[label]
