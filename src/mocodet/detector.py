"""What `mocodet.load` returns: the models of one or more files, with images in and tables out."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import h5py
import numpy as np
import pandas as pd

from mocodet.baselines.kinds import open_published
from mocodet.chain import Chain
from mocodet.core.boxes import CORNERS
from mocodet.core.errors import InputError
from mocodet.core.files import StrPath
from mocodet.core.heap import keep_freed_memory
from mocodet.core.rows import Detections
from mocodet.core.threads import one_thread
from mocodet.data.images import ImageSource, load_image
from mocodet.moco.public import ResponseMaps

T = TypeVar("T")


@dataclass(frozen=True)
class Detector:
    chains: tuple[Chain, ...]
    labels: list[str]

    @classmethod
    def open(cls, paths: StrPath | Iterable[StrPath]) -> "Detector":
        """Open `detector.h5` files or release 5 `.mat` models. The latter share each image's pyramid."""
        files = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
        if not files:
            raise InputError("no model file was given")
        keep_freed_memory()
        chains = [Chain.open(path) for path in files if h5py.is_hdf5(path)]
        if others := [path for path in files if not h5py.is_hdf5(path)]:
            chains.append(Chain(open_published(others)))
        labels = [label for chain in chains for label in chain.labels]
        if repeated := {label for label in labels if labels.count(label) > 1}:
            raise InputError(f"more than one model detects {', '.join(sorted(repeated))}")
        return cls(tuple(chains), labels)

    def only(self, labels: Sequence[str]) -> "Detector":
        """Report some of the classes. An evolved detector still scans the others, which are their context."""
        if unknown := [label for label in labels if label not in self.labels]:
            raise InputError(f"no model detects {unknown[0]!r}; they detect {', '.join(self.labels)}")
        chains = [chain.only(labels) for chain in self.chains if set(chain.labels) & set(labels)]
        return Detector(tuple(chains), [label for label in self.labels if label in labels])

    def fast(self) -> "Detector":
        """With the cascade in place of the exact scan, unless the stages read that scan's maps."""
        return replace(self, chains=tuple(chain.fast() for chain in self.chains))

    def memory(self, size: Sequence[int], name: object) -> int:
        return max(chain.memory(size, name) for chain in self.chains)

    def detect(self, image: ImageSource, threshold: float | None = None) -> pd.DataFrame:
        """The detections in a file, PIL image or array: image, label, score, xmin, ymin, xmax, ymax.

        Rows are best first, and boxes are 0-based and continuous. An evolved detector's score is a
        probability and a release 5 model's is its SVM score. Without a `threshold`, every detection that
        the benchmark would score is returned. `image` is the file's stem, or empty if there is no file.
        """
        found = self._by_label(image, lambda chain, pixels: chain.detect(pixels, threshold))
        return as_frame(found, [Path(image).stem if isinstance(image, str | os.PathLike) else ""])

    def response_maps(self, image: ImageSource, evolved: bool = True) -> dict[str, ResponseMaps]:
        """Each class's final maps, as the stages left them or as the baseline made them."""
        return self._by_label(image, lambda chain, pixels: chain.response_maps(pixels, evolved))

    def _by_label(
        self, image: ImageSource, work: Callable[[Chain, np.ndarray], dict[str, T]]
    ) -> dict[str, T]:
        pixels = load_image(image)
        self.memory(pixels.shape[:2], image if isinstance(image, str | os.PathLike) else "the image")
        with one_thread():
            results = {label: own for chain in self.chains for label, own in work(chain, pixels).items()}
        return {label: results[label] for label in self.labels}


def as_frame(found: Mapping[str, Detections], names: Sequence[str]) -> pd.DataFrame:
    """The table of detections, by image and best first. `names` gives each image number its name."""
    rows = Detections.concatenate(found.values())
    labels = np.repeat(list(found), [len(own) for own in found.values()])
    frame = pd.DataFrame(
        {"image": np.array(names)[rows.image], "label": labels, "score": rows.score.astype(float)}
    )
    frame[CORNERS] = rows.box.astype(float)
    return frame.iloc[np.lexsort((-rows.score, rows.image))].reset_index(drop=True)
