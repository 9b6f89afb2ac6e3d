"""A baseline and the ordered stages that evolved from it, and their file."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import h5py
import numpy as np

from mocodet.baselines.kinds import BASELINES, EARLIEST, kind_of
from mocodet.baselines.protocol import FINAL_MAP, Baseline, Evidence
from mocodet.core import hdf5
from mocodet.core.errors import InputError
from mocodet.core.files import StrPath
from mocodet.core.rows import Detections, Found
from mocodet.evolve.state import ClassState
from mocodet.features.tiles import joined
from mocodet.features.working_size import Picture, WorkingSize, picture_of
from mocodet.learners.linear import sigmoid
from mocodet.moco.maps import drawn_map, evolved
from mocodet.moco.mosaic import mosaic
from mocodet.moco.public import ResponseMaps
from mocodet.settings import ScanSettings
from mocodet.stages.image import ImageState
from mocodet.stages.order import STAGES
from mocodet.stages.stage import Stage

VERSION, SEALED_SINCE = 5, 4
BASELINE_THRESHOLD = -0.5  # for the scores of a baseline without stages


@dataclass(frozen=True)
class Chain:
    """A baseline and the stages that rescore its candidates. Without stages it is the baseline alone."""

    baseline: Baseline
    scan: ScanSettings | None = None
    stages: tuple[Stage, ...] = ()
    working: WorkingSize = field(default_factory=WorkingSize)

    @property
    def labels(self) -> list[str]:
        return self.baseline.labels

    @property
    def kind(self) -> str:
        return kind_of(type(self.baseline))

    @property
    def stage_names(self) -> list[str]:
        return [STAGES.name_of(type(stage)) for stage in self.stages]

    @property
    def maps(self) -> set[str]:
        """Those of the baseline's own maps that the stages read."""
        return {name for stage in self.stages for name in stage.maps} & self.baseline.maps

    @property
    def thresholds(self) -> dict[str, float]:
        """For each class, the score above which to believe a detection."""
        thresholds = dict.fromkeys(self.labels, BASELINE_THRESHOLD)
        for stage in self.stages:
            thresholds |= stage.thresholds
        return thresholds

    def memory(self, size: Sequence[int]) -> int:
        """The bytes that it needs for an image of this size, one tile at a time."""
        return self.baseline.memory(np.array(size), self.working.largest(size))

    def fast(self) -> Chain:
        """Itself, if the stages read maps that only the exact scan makes."""
        if self.maps - self.baseline.fast_maps:
            return self
        return replace(self, scan=self._scan.model_copy(update={"fast": True}))

    def only(self, labels: Sequence[str]) -> Chain:
        """Stages need every class, as each is the others' context."""
        return self if self.stages else replace(self, baseline=self.baseline.only(labels))

    def detect(self, image: np.ndarray, threshold: float | None) -> dict[str, Detections]:
        tiles = self.working.tiles(image.shape[:2])
        by_tile = [self._tile_detections(picture_of(image, tile), threshold) for tile in tiles]
        found = {label: joined(_numbered([own[label] for own in by_tile]), tiles) for label in self.labels}
        if not self.stages:
            return found
        found = probabilities(found)
        if threshold is None:
            return found
        return {label: own[own.score > threshold] for label, own in found.items()}

    def _tile_detections(self, picture: Picture, threshold: float | None) -> Found:
        """The stages' logits or, without stages, the baseline's scores above `threshold`."""
        if self.stages:
            return self.run(picture).detections
        return dict(zip(self.labels, self.baseline.detect(picture, self._scan, threshold), strict=True))

    def response_maps(self, image: np.ndarray, after_stages: bool) -> dict[str, ResponseMaps]:
        tiles = self.working.tiles(image.shape[:2])
        by_tile = [self.tile_maps(picture_of(image, tile), after_stages) for tile in tiles]
        return {label: mosaic(tiles, [own[label] for own in by_tile]) for label in self.labels}

    def tile_maps(self, picture: Picture, after_stages: bool) -> dict[str, ResponseMaps]:
        """Of a baseline without maps of its own, the maps are drawn from the candidates."""
        chain = self if after_stages else replace(self, stages=())
        maps = {}
        for label, state in chain.run(picture, {FINAL_MAP} & self.baseline.maps).classes.items():
            if FINAL_MAP in state.maps:
                changes = state.score - state.calibrated
                (flat,) = evolved(state.grid, state.maps[FINAL_MAP], state.candidates, changes[:, None])
            else:
                flat = drawn_map(state.grid, state.candidates, state.score)
            levels = [state.grid.level(flat, level) for level in range(len(state.grid.pitch))]
            maps[label] = ResponseMaps(levels, state.grid.pitch * picture.size[1] / state.grid.size[1])
        return maps

    def run(self, picture: Picture, more_maps: set[str] | None = None) -> ImageState:
        """The baseline and then every stage, on one tile."""
        maps = self.maps | (more_maps or set())
        needs_exact = maps - self.baseline.fast_maps
        settings = self._scan.model_copy(update={"fast": False}) if needs_exact else self._scan

        def state(found: Evidence) -> ClassState:
            return ClassState(found.candidates, found.grid, {name: found.map(name) for name in maps})

        states = map(state, self.baseline.evidence(picture, settings))
        image = ImageState(picture, dict(zip(self.labels, states, strict=True)))
        for stage in self.stages:
            stage.apply(image)
        return image

    @property
    def _scan(self) -> ScanSettings:
        return self.scan or ScanSettings(at_most=1)

    def save(self, path: StrPath) -> None:
        with hdf5.create(path, sealed=True) as file:
            hdf5.write_all(file, format="mocodet detector", version=VERSION)
            self.write(file)

    def write(self, group: h5py.Group) -> None:
        hdf5.write_all(group, kind=self.kind, baseline=self.baseline, scan=self.scan, working=self.working)
        hdf5.write(group, "stages", self.stage_names)
        for k, stage in enumerate(self.stages):
            hdf5.write(group, f"stage-{k}", stage)

    @classmethod
    def open(cls, path: StrPath) -> Chain:
        with hdf5.opened(path, "detector", VERSION, SEALED_SINCE) as (file, version):
            return cls.read(file, version, path)

    @classmethod
    def read(cls, group: h5py.Group, version: int, path: StrPath) -> Chain:
        kind = hdf5.read(group, "kind", str) if version >= 4 else EARLIEST
        names = hdf5.read(group, "stages", list)
        if unknown := sorted({kind} - set(BASELINES) | set(names) - set(STAGES)):
            raise InputError(f"{path}: needs a mocodet that has the baseline or stage {unknown[0]!r}")
        chain = cls(
            hdf5.read(group, "baseline", BASELINES[kind].baseline),
            hdf5.read(group, "scan", ScanSettings | None),
            tuple(hdf5.read(group, f"stage-{k}", STAGES[name]) for k, name in enumerate(names)),
            hdf5.read(group, "working", WorkingSize) if version >= 2 else WorkingSize(),
        )
        if version in (2, 3) and hdf5.checksum(chain) != hdf5.read(group, "checksum", int):
            raise ValueError("its weights do not have their checksum")
        return _without_old_limits(chain) if version < 4 else chain


def _without_old_limits(chain: Chain) -> Chain:
    """Up to version 3, no image was seen at more than 4 megapixels, whatever its objects needed.

    The cap of 60 candidates was that of release 5's models, whose windows are likely only above -0.5.
    """
    if chain.working.megapixels == 4:
        chain = replace(chain, working=replace(chain.working, megapixels=None))
    if chain.scan and chain.scan.at_most == 60:
        chain = replace(chain, scan=chain.scan.model_copy(update={"likely": -0.5}))
    return chain


def _numbered(tables: Sequence[Detections]) -> Detections:
    """One table, in which each of these is an image."""
    return Detections.concatenate(
        replace(own, image=np.full(len(own), number, np.int32)) for number, own in enumerate(tables)
    )


def probabilities(found: Found) -> dict[str, Detections]:
    return {label: Detections(own.image, sigmoid(own.score), own.box) for label, own in found.items()}
