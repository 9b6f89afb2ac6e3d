"""What `mocodet rescore fit` learns, its file, and applying it to a table of detections."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mocodet.baselines.external.candidates import as_candidates
from mocodet.chain import VERSION as CHAIN_VERSION
from mocodet.chain import Chain
from mocodet.core import hdf5
from mocodet.core.boxes import CORNERS
from mocodet.core.files import StrPath
from mocodet.core.rows import Detections
from mocodet.features.working_size import Picture
from mocodet.learners.linear import sigmoid
from mocodet.stages.image import ClassState, ImageState

FORMAT, VERSION = "mocodet rescorer", 1
VARIANTS = {True: "with-images", False: "without-images"}


@dataclass(frozen=True)
class Variant:
    """The stages for detections with their images, or for detections alone. The chain has no models."""

    chain: Chain
    labels: list[str]
    gaining: list[str]  # the other classes are only context, and keep their scores

    def probabilities(
        self, found: pd.DataFrame, pixels: np.ndarray | None, size: tuple[int, int]
    ) -> np.ndarray:
        """For one image's rows, whose scores are logits."""
        scene = ImageState(
            Picture(np.empty((0, 0, 3)), size) if pixels is None else self.chain.working(pixels)
        )
        table = Detections(
            np.zeros(len(found), np.int32), found["score"].to_numpy(), found[CORNERS].to_numpy()
        )
        labels = found["label"].to_numpy()
        rows = {label: np.flatnonzero(labels == label) for label in self.labels}
        for label, own in rows.items():
            scene.classes[label] = ClassState(*as_candidates(table[own], np.array(size)))
        for stage in self.chain.stages:
            stage.apply(scene)
        out = np.empty(len(found))
        for label, own in rows.items():  # the stages change the order of the boxes, and none of them
            rescored = scene.detections[label]
            out[own[_by_box(table[own])]] = sigmoid(rescored.score[_by_box(rescored)])
        return out


@dataclass(frozen=True)
class Rescorer:
    names: dict[str, str]  # from the detector's labels to the classes
    probabilities: bool  # whether the detector's scores are
    variants: Mapping[bool, Variant]  # by whether there are images

    def save(self, path: StrPath) -> None:
        with hdf5.create(path) as file:
            hdf5.write_all(
                file, format=FORMAT, version=VERSION, names=self.names, probabilities=self.probabilities
            )
            for with_images, variant in self.variants.items():
                group = file.create_group(VARIANTS[with_images])
                hdf5.write_all(group, version=CHAIN_VERSION, labels=variant.labels, gaining=variant.gaining)
                variant.chain.write(group)

    @classmethod
    def open(cls, path: StrPath) -> "Rescorer":
        with hdf5.diagnosing(path, "rescorer"), hdf5.open_file(path) as file:
            hdf5.check_format(file, FORMAT)
            hdf5.check_version(file, VERSION)
            variants = {}
            for with_images, name in VARIANTS.items():
                chain = Chain.read(group := file[name], hdf5.check_version(group, CHAIN_VERSION))
                variants[with_images] = Variant(
                    chain, *(hdf5.read(group, key, list) for key in ("labels", "gaining"))
                )
            return cls(
                hdf5.read(file, "names", dict[str, str]), hdf5.read(file, "probabilities", bool), variants
            )


def _by_box(found: Detections) -> np.ndarray:
    return np.lexsort((found.score, *found.box.T))
