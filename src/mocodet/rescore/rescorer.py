"""What `mocodet rescore fit` learns, its file, and applying it to a table of detections."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mocodet.baselines.external.baseline import External
from mocodet.chain import VERSION as CHAIN_VERSION
from mocodet.chain import Chain
from mocodet.core import hdf5
from mocodet.core.boxes import CORNERS
from mocodet.core.files import StrPath
from mocodet.core.rows import Detections
from mocodet.features.working_size import Picture
from mocodet.learners.linear import sigmoid

VERSION, SEALED_SINCE = 2, 2
VARIANTS = {True: "with-images", False: "without-images"}


@dataclass(frozen=True)
class Variant:
    """The stages for detections with their images, or for detections alone."""

    chain: Chain
    gaining: list[str]  # the other classes are only context, and keep their scores

    @property
    def labels(self) -> list[str]:
        return self.chain.labels

    def probabilities(
        self, found: pd.DataFrame, pixels: np.ndarray | None, size: tuple[int, int]
    ) -> np.ndarray:
        """For one image's rows, whose scores are logits."""
        table = Detections(
            np.zeros(len(found), np.int32), found["score"].to_numpy(), found[CORNERS].to_numpy()
        )
        labels = found["label"].to_numpy()
        rows = {label: np.flatnonzero(labels == label) for label in self.labels}
        told = External(self.labels, {label: table[own] for label, own in rows.items()})
        picture = Picture(np.empty((0, 0, 3)), size) if pixels is None else self.chain.working(pixels)
        detections = replace(self.chain, baseline=told).run(picture).detections
        out = np.empty(len(found))
        for label, own in rows.items():  # the stages change the order of the boxes, and none of them
            rescored = detections[label]
            out[own[_by_box(table[own])]] = sigmoid(rescored.score[_by_box(rescored)])
        return out


@dataclass(frozen=True)
class Rescorer:
    names: dict[str, str]  # from the detector's labels to the classes
    probabilities: bool  # whether the detector's scores are
    variants: Mapping[bool, Variant]  # by whether there are images

    def save(self, path: StrPath) -> None:
        with hdf5.create(path, sealed=True) as file:
            hdf5.write_all(file, format="mocodet rescorer", version=VERSION)
            hdf5.write_all(file, names=self.names, probabilities=self.probabilities)
            for with_images, variant in self.variants.items():
                group = file.create_group(VARIANTS[with_images])
                hdf5.write_all(group, version=CHAIN_VERSION, labels=variant.labels, gaining=variant.gaining)
                variant.chain.write(group)

    @classmethod
    def open(cls, path: StrPath) -> Rescorer:
        with hdf5.opened(path, "rescorer", VERSION, SEALED_SINCE) as (file, _):
            variants = {}
            for with_images, name in VARIANTS.items():
                group = file[name]
                chain = Chain.read(group, hdf5.check_version(group, CHAIN_VERSION, path), path)
                baseline = External(hdf5.read(group, "labels", list))  # version 1 has an empty DPM there
                variants[with_images] = Variant(
                    replace(chain, baseline=baseline), hdf5.read(group, "gaining", list)
                )
            names = hdf5.read(file, "names", dict[str, str])
            return cls(names, hdf5.read(file, "probabilities", bool), variants)


def _by_box(found: Detections) -> np.ndarray:
    return np.lexsort((found.score, *found.box.T))
