"""A baseline and the ordered stages that evolved from it, and their file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import h5py
import numpy as np

from mocodet.baselines.dpm.baseline import Baseline, Evidence, scan_memory
from mocodet.core import hdf5
from mocodet.core.files import StrPath
from mocodet.core.rows import Detections
from mocodet.evolve.store import FINAL_MAP, PART_MAPS
from mocodet.features.working_size import WorkingSize
from mocodet.learners.linear import sigmoid
from mocodet.moco.maps import evolved
from mocodet.moco.public import ResponseMaps
from mocodet.settings import ScanSettings
from mocodet.stages.appearance import Appearance
from mocodet.stages.calibration import Calibration, Description
from mocodet.stages.class_context import ClassContext
from mocodet.stages.image import ClassState, ImageState, Stage
from mocodet.stages.iteration import Iteration
from mocodet.stages.learned import Learned
from mocodet.stages.probability import Probability
from mocodet.stages.refinement import Refinement
from mocodet.stages.suppression import Suppression
from mocodet.stages.topic_context import TopicContext

FORMAT, VERSION = "mocodet detector", 3

# The names are part of the file format.
STAGES: dict[str, type] = {
    "learned": Learned,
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
OWN_MAPS = {FINAL_MAP: "final_map", PART_MAPS: "parts"}  # the baseline's, and where a class's state has them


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

    @property
    def labels(self) -> list[str]:
        return [model.label for model in self.baseline.models]

    @property
    def maps(self) -> set[str]:
        """Those of the baseline's own maps that the stages read. Only the exact scan makes them."""
        models = (
            model for stage in self.stages if isinstance(stage, Iteration) for model in stage.classes.values()
        )
        return {name for model in models for name in model.mocos} & set(OWN_MAPS)

    def fast(self) -> "Chain":
        return self if self.maps else replace(self, scan=self._scan.model_copy(update={"fast": True}))

    def detect(self, image: np.ndarray, threshold: float | None) -> dict[str, Detections]:
        if not self.stages:
            own = self.baseline.detect(self.working(image), threshold, self._scan.fast)
            return dict(zip(self.labels, own, strict=True))
        found = probabilities(self._scene(image, self.stages, self.maps).detections)
        return {
            label: own if threshold is None else own[own.score > threshold] for label, own in found.items()
        }

    def response_maps(self, image: np.ndarray, after_stages: bool) -> dict[str, ResponseMaps]:
        scene, maps = self._scene(image, self.stages if after_stages else (), {FINAL_MAP, *self.maps}), {}
        for label, state in scene.classes.items():
            grid, changes = state.grid, state.score - state.calibrated
            (flat,) = evolved(grid, state.final_map, state.candidates, changes[:, None])
            levels = [grid.level(flat, level) for level in range(len(grid.pitch))]
            maps[label] = ResponseMaps(levels, grid.pitch / scene.picture.zoom[0])
        return maps

    @property
    def _scan(self) -> ScanSettings:
        return self.scan or ScanSettings(at_most=1)

    def _scene(self, image: np.ndarray, stages: Sequence[Stage], maps: set[str]) -> ImageState:
        scene = ImageState(self.working(image))
        settings = self._scan.model_copy(update={"fast": False}) if maps else self._scan

        def state(found: Evidence) -> ClassState:
            wanted = {field: getattr(found, field) for name, field in OWN_MAPS.items() if name in maps}
            return ClassState(found.candidates, found.grid, **wanted)

        scene.classes = dict(
            zip(self.labels, map(state, self.baseline.evidence(scene.picture, settings)), strict=True)
        )
        for stage in stages:
            stage.apply(scene)
        return scene

    @property
    def stage_names(self) -> list[str]:
        names = {kind: name for name, kind in STAGES.items()}
        return [names[type(stage)] for stage in self.stages]

    def save(self, path: StrPath) -> None:
        with hdf5.create(path) as file:
            hdf5.write_all(file, format=FORMAT, version=VERSION)
            self.write(file)

    def write(self, group: h5py.Group) -> None:
        stages = {f"stage-{k}": stage for k, stage in enumerate(self.stages)}
        hdf5.write_all(group, checksum=hdf5.checksum(self), stages=self.stage_names, **stages)
        hdf5.write_all(group, baseline=self.baseline, scan=self.scan, working=self.working)

    @classmethod
    def open(cls, path: StrPath) -> "Chain":
        with hdf5.diagnosing(path, "detector"), hdf5.open_file(path) as file:
            hdf5.check_format(file, FORMAT)
            return cls.read(file, hdf5.check_version(file, VERSION))

    @classmethod
    def read(cls, group: h5py.Group, version: int) -> "Chain":
        names = hdf5.read(group, "stages", list)
        chain = cls(
            hdf5.read(group, "baseline", Baseline),
            hdf5.read(group, "scan", ScanSettings | None),
            tuple(hdf5.read(group, f"stage-{k}", STAGES[name]) for k, name in enumerate(names)),
            hdf5.read(group, "working", WorkingSize) if version > 1 else WorkingSize(),
        )
        if version > 1 and hdf5.checksum(chain) != hdf5.read(group, "checksum", int):
            raise ValueError("its weights do not have their checksum")
        return chain


def probabilities(found: Mapping[str, Detections]) -> dict[str, Detections]:
    return {label: Detections(own.image, sigmoid(own.score), own.box) for label, own in found.items()}
