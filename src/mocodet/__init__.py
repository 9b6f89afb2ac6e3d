"""Context-aware object detection on CPUs: `mocodet.load("detector.h5").detect("photo.jpg")`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from mocodet.errors import InputError
from mocodet.files import StrPath

if TYPE_CHECKING:
    from mocodet.detector import Detector

__all__ = ["InputError", "load"]


def load(paths: StrPath | Iterable[StrPath]) -> "Detector":
    """Open one or more `detector.h5` files or release 5 `.mat` models."""
    from mocodet.detector import Detector  # importing the package alone stays quick

    return Detector.open(paths)
