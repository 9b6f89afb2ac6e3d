"""Context-aware object detection on CPUs: `mocodet.load("detector.h5").detect("photo.jpg")`."""

from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING, Any

from mocodet.core.errors import InputError
from mocodet.core.files import StrPath

if TYPE_CHECKING:
    from mocodet.detector import Detector
    from mocodet.moco.public import moco_descriptor, response_maps

__all__ = ["InputError", "load", "moco_descriptor", "response_maps", "train"]


def load(paths: StrPath | Iterable[StrPath]) -> Detector:
    """Open a detector.

    Args:
        paths: One or more `detector.h5` files or release 5 `.mat` models. No two may detect the same label.

    Example:
        found = mocodet.load("detector.h5").detect("photo.jpg", threshold="best")
    """
    from mocodet.detector import Detector  # importing the package alone stays quick

    return Detector.open(paths)


def train(*datasets: StrPath, name: str | None = None, cores: int | None = None, **settings: Any) -> Detector:
    """Train a detector as `mocodet train` does, into `results/<name>/`, and open it.

    Args:
        datasets: Folders of labelled images. Further ones add to the first.
        name: The run's folder in `results/`; by default the first data set's name.
        cores: By default, all.
        settings: Keys of `config.yaml`. They are saved with the run, and hold for later calls too.

    Example:
        detector = mocodet.train("signs", classes=["stop"], training={"mirror": False})
    """
    from joblib import cpu_count
    from pydantic_core import to_jsonable_python

    from mocodet.workflow.training import train_on

    final = train_on(datasets, name, to_jsonable_python(settings), min(cores or cpu_count(), cpu_count()))
    return load(final.with_name("detector.h5"))


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(import_module("mocodet.moco.public"), name)
    raise AttributeError(f"module 'mocodet' has no attribute {name!r}")
