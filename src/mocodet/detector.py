"""A detector: a baseline and the ordered stages that evolved from it, and its file."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from mocodet import hdf5
from mocodet.data.images import ImageSource, load_image
from mocodet.dpm.baseline import Baseline, scan_memory
from mocodet.dpm.model import Model
from mocodet.dpm.release5 import read_release5
from mocodet.errors import InputError
from mocodet.evolve.iteration import Iteration
from mocodet.evolve.start import Calibration, Description
from mocodet.features.working_size import WorkingSize
from mocodet.files import StrPath
from mocodet.learn.linear import sigmoid
from mocodet.metrics.overlap import CORNERS
from mocodet.rescore.appearance import Appearance
from mocodet.rescore.class_context import ClassContext
from mocodet.rescore.probability import Probability
from mocodet.rescore.refinement import Refinement
from mocodet.rescore.suppression import Suppression
from mocodet.rescore.topic_context import TopicContext
from mocodet.rows import Detections
from mocodet.scene import ClassState, Scene, Stage
from mocodet.settings import ScanSettings

FORMAT, VERSION = "mocodet detector", 2

# The names are part of the file format.
STAGES: dict[str, type] = {
    "calibration": Calibration,
    "description": Description,
    "appearance": Appearance,
    "iteration": Iteration,
    "refinement": Refinement,
    "suppression": Suppression,
    "class-context": ClassContext,
    "topic-context": TopicContext,
    "probability": Probability,
}


@dataclass(frozen=True)
class Chain:
    """A baseline and the stages that rescore its candidates. Without stages it is the baseline alone."""

    baseline: Baseline
    scan: ScanSettings | None = None
    stages: tuple[Stage, ...] = ()
    working: WorkingSize = field(default_factory=WorkingSize)

    def memory(self, size: Sequence[int], name: object) -> int:
        """The bytes that it needs for an image of this size. One that is too large is refused."""
        samplings = (model.sampling for model in self.baseline.models)
        return scan_memory(samplings, np.array(size), self.working.of(np.array(size)), name)

    def detect(self, image: np.ndarray, threshold: float | None) -> dict[str, Detections]:
        labels, picture = [model.label for model in self.baseline.models], self.working(image)
        if self.scan is None:
            return dict(zip(labels, self.baseline.detect(picture, threshold), strict=True))
        scene = Scene(picture)
        for label, found in zip(labels, self.baseline.evidence(picture, self.scan), strict=True):
            scene.classes[label] = ClassState(found.candidates, found.grid, found.final_map, found.parts)
        for stage in self.stages:
            stage.apply(scene)
        detections = probabilities(scene.detections)
        return (
            detections
            if threshold is None
            else {label: own[own.score > threshold] for label, own in detections.items()}
        )

    @property
    def stage_names(self) -> list[str]:
        names = {kind: name for name, kind in STAGES.items()}
        return [names[type(stage)] for stage in self.stages]

    def save(self, path: StrPath) -> None:
        members = {f"stage-{k}": stage for k, stage in enumerate(self.stages)}
        hdf5.save(
            path,
            format=FORMAT,
            version=VERSION,
            baseline=self.baseline,
            scan=self.scan,
            stages=self.stage_names,
            working=self.working,
            **members,
        )

    @classmethod
    def open(cls, path: StrPath) -> "Chain":
        try:
            with hdf5.open_file(path) as file:
                if "format" not in file.attrs or hdf5.read(file, "format", str) != FORMAT:
                    raise InputError(f"{path}: not a mocodet detector")
                version = hdf5.check_version(file, VERSION)
                stages = (
                    hdf5.read(file, f"stage-{k}", STAGES[name])
                    for k, name in enumerate(hdf5.read(file, "stages", list))
                )
                return cls(
                    hdf5.read(file, "baseline", Baseline),
                    hdf5.read(file, "scan", ScanSettings | None),
                    tuple(stages),
                    hdf5.read(file, "working", WorkingSize) if version > 1 else WorkingSize(),
                )
        except InputError:
            raise
        except (OSError, KeyError, ValueError, RuntimeError) as error:
            raise InputError(f"{path}: a damaged detector file ({error})") from error


@dataclass(frozen=True)
class Detector:
    """What `mocodet.load` returns."""

    chains: tuple[Chain, ...]

    @classmethod
    def open(cls, paths: StrPath | Iterable[StrPath]) -> "Detector":
        """Open `detector.h5` files or release 5 `.mat` models. The latter share each image's pyramid."""
        files = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
        if not files:
            raise InputError("no model file was given")
        chains = [Chain.open(path) for path in files if h5py.is_hdf5(path)]
        if models := tuple(read_release5(path) for path in files if not h5py.is_hdf5(path)):
            chains.append(Chain(Baseline(models)))
        detector = cls(tuple(chains))
        if repeated := {label for label in detector.labels if detector.labels.count(label) > 1}:
            raise InputError(f"more than one model detects {', '.join(sorted(repeated))}")
        return detector

    @property
    def models(self) -> list[Model]:
        return [model for chain in self.chains for model in chain.baseline.models]

    @property
    def labels(self) -> list[str]:
        return [model.label for model in self.models]

    def memory(self, size: Sequence[int], name: object) -> int:
        return max(chain.memory(size, name) for chain in self.chains)

    def detect(self, image: ImageSource, threshold: float | None = None) -> pd.DataFrame:
        """The detections in a file, PIL image or array: image, label, score, xmin, ymin, xmax, ymax.

        Rows are best first, and boxes are 0-based and continuous. An evolved detector's score is a
        probability and a release 5 model's is its SVM score. Without a `threshold`, every detection that
        the benchmark would score is returned. `image` is the file's stem, or empty if there is no file.
        """
        path = Path(image) if isinstance(image, str | os.PathLike) else None
        pixels = load_image(image)
        self.memory(pixels.shape[:2], path or "the image")
        found: dict[str, Detections] = {}
        with threadpool_limits(1):  # the products are too small to share out
            for chain in self.chains:
                found |= chain.detect(pixels, threshold)
        return as_frame(found, [path.stem if path else ""])


def probabilities(found: Mapping[str, Detections]) -> dict[str, Detections]:
    return {label: Detections(own.image, sigmoid(own.score), own.box) for label, own in found.items()}


def as_frame(found: Mapping[str, Detections], names: Sequence[str]) -> pd.DataFrame:
    """The table of detections, by image and best first. `names` gives each image number its name."""
    rows = Detections.concatenate(found.values())
    labels = np.repeat(list(found), [len(own) for own in found.values()])
    frame = pd.DataFrame(
        {"image": np.array(names)[rows.image], "label": labels, "score": rows.score.astype(float)}
    )
    frame[CORNERS] = rows.box.astype(float)
    return frame.iloc[np.lexsort((-rows.score, rows.image))].reset_index(drop=True)
