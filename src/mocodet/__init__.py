"""Context-aware object detection on CPUs: `mocodet.load("detector.h5").detect("photo.jpg")`."""

from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING, Any

from mocodet.core.errors import InputError
from mocodet.core.files import StrPath

if TYPE_CHECKING:
    from mocodet.detector import Detector
    from mocodet.moco.public import moco_descriptor, response_maps

__all__ = ["InputError", "load", "moco_descriptor", "response_maps"]


def load(paths: StrPath | Iterable[StrPath]) -> "Detector":
    """Open a detector.

    Args:
        paths: One or more `detector.h5` files or release 5 `.mat` models. No two may detect the same label.

    Example:
        found = mocodet.load("detector.h5").detect("photo.jpg", threshold="best")
    """
    from mocodet.detector import Detector  # importing the package alone stays quick

    return Detector.open(paths)


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(import_module("mocodet.moco.public"), name)
    raise AttributeError(f"module 'mocodet' has no attribute {name!r}")
