"""The DPM as a baseline: several classes' models, sharing each image's pyramid and its transform."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from mocodet.baselines.dpm.cascade import Cascade, CascadeScan, Prepared
from mocodet.baselines.dpm.files import read_model
from mocodet.baselines.dpm.model import Model
from mocodet.baselines.dpm.portrait import draw_views, summarise
from mocodet.baselines.dpm.responses import as_candidates, final_map, part_maps
from mocodet.baselines.dpm.scoring import Scorer, Transformed
from mocodet.baselines.dpm.windows import Scan, Windows
from mocodet.baselines.protocol import FINAL_MAP, PART_MAPS, Baseline, basic_memory
from mocodet.core.grids import Grid
from mocodet.core.nms import suppress
from mocodet.core.rows import Detections
from mocodet.features.pyramid import Sampling, build_pyramid
from mocodet.features.working_size import Picture, WorkingSize
from mocodet.settings import ScanSettings

FLOOR = -1.0  # of candidates
LIKELY = -1.0  # the SVM's margin; of a model that was trained on few images, such a window is often right
SAME_PLACE = 0.5  # the IoU above which a window repeats a better one
PIECE = 600  # candidates whose part maps are made at once, at a quarter of a megabyte each


def scan_memory(samplings: Iterable[Sampling], original: np.ndarray, working: np.ndarray) -> int:
    """The bytes that a process needs for an image of the `original` size, and a tile of the `working` one."""
    growth = 4 if any(sampling.extra_octave for sampling in samplings) else 1
    return basic_memory(original) + int(600 * growth * working.prod())


class ScanEvidence:
    """What later stages may need from one class's scan of one image. A fast scan has no maps."""

    def __init__(self, picture: Picture, settings: ScanSettings, scan: Scan) -> None:
        self._scan, self._picture, self._settings = scan, picture, settings
        pyramid, self._benchmark = scan.pyramid, scan.scorer.model.benchmark_threshold
        self._windows = windows = scan.windows(min(self._benchmark, _floor(settings)))
        self._loose = _chosen(windows, settings)
        self.candidates = picture.restored(as_candidates(scan, self._loose))
        self.grid = Grid(np.array(pyramid.size), pyramid.cell / pyramid.scales[pyramid.interval :])

    @property
    def detections(self) -> Detections:
        windows = self._windows[self._windows.score > self._benchmark]
        return self._picture.restored(_detections(self._scan, windows))

    def map(self, name: str) -> np.ndarray:
        if name == FINAL_MAP:
            return final_map(self._scan, self.grid)
        pieces = [self._loose[first : first + PIECE] for first in range(0, max(len(self._loose), 1), PIECE)]
        lattice = self._settings.part_lattice
        return np.concatenate([part_maps(self._scan, self.grid, piece, lattice) for piece in pieces])


@dataclass(frozen=True)
class Dpm(Baseline):
    models: tuple[Model, ...]

    @classmethod
    def from_files(cls, files: Sequence[Path], labels: Sequence[str], fold: int) -> Dpm:
        """Each class has its file, unless they share one."""
        own = files if len(files) > 1 else [files[0]] * len(labels)
        return cls(tuple(read_model(file, label, fold) for file, label in zip(own, labels, strict=True)))

    @property
    def labels(self) -> list[str]:
        return [model.label for model in self.models]

    @property
    def maps(self) -> set[str]:
        return {FINAL_MAP, PART_MAPS} if all(model.n_parts for model in self.models) else {FINAL_MAP}

    def only(self, labels: Sequence[str]) -> Dpm:
        return Dpm(tuple(model for model in self.models if model.label in labels))

    def memory(self, size: np.ndarray, working: np.ndarray) -> int:
        return scan_memory((model.sampling for model in self.models), size, working)

    def summary(self, working: WorkingSize) -> dict[str, dict[str, Any]]:
        return {model.label: summarise(model, working.zoom) for model in self.models}

    def pictures(self) -> Iterator[tuple[str, list[np.ndarray]]]:
        return ((model.label, draw_views(model)) for model in self.models)

    @cached_property
    def _scorers(self) -> list[Scorer]:
        return [Scorer(model) for model in self.models]

    @cached_property
    def _cascades(self) -> list[Cascade]:
        return [Cascade(scorer) for scorer in self._scorers]

    def scans(self, image: np.ndarray, fast: bool = False) -> Iterator[Scan]:
        """A scan is large: use `map` on them, as a loop's variable would hold one while the next is made."""
        prepare = Prepared if fast else Transformed
        shared = cache(lambda sampling: prepare(build_pyramid(image, sampling)))
        for k, model in enumerate(self.models):
            levels: Any = shared(model.sampling)
            yield CascadeScan(self._cascades[k], levels) if fast else Scan(self._scorers[k], levels)

    def detect(
        self, picture: Picture, settings: ScanSettings, threshold: float | None
    ) -> Iterator[Detections]:
        """Each model's detections above `threshold`, by default the benchmark's."""

        def found(scan: Scan) -> Detections:
            floor = scan.scorer.model.benchmark_threshold if threshold is None else threshold
            return picture.restored(_detections(scan, scan.windows(floor)))

        return map(found, self.scans(picture.pixels, settings.fast))

    def evidence(self, picture: Picture, settings: ScanSettings) -> Iterator[ScanEvidence]:
        return map(partial(ScanEvidence, picture, settings), self.scans(picture.pixels, settings.fast))


def _floor(settings: ScanSettings) -> float:
    return FLOOR if settings.floor is None else settings.floor


def _chosen(windows: Windows, settings: ScanSettings) -> Windows:
    """The candidates, best first. `at_most` bounds repeats and unlikely windows, and so no crowd."""
    loose = windows[suppress(windows.box, windows.score, settings.overlap, iou=True, inclusive=True)]
    loose = loose[: max(settings.at_least, (loose.score > _floor(settings)).sum())]
    if settings.at_most is None or len(loose) <= settings.at_most:
        return loose
    distinct = suppress(loose.box, -np.arange(len(loose)), SAME_PLACE, iou=True, inclusive=True)
    likely = distinct[loose.score[distinct] > (LIKELY if settings.likely is None else settings.likely)]
    return loose[np.union1d(np.arange(settings.at_most), likely)]


def _detections(scan: Scan, windows: Windows) -> Detections:
    scores, boxes = scan.detections(windows)
    return Detections(np.zeros(len(scores), np.int32), scores, boxes)
