"""The baseline detector: several classes' models, sharing each image's pyramid and its transform."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mocodet.dpm.model import Model
from mocodet.dpm.responses import describe_windows, final_map
from mocodet.dpm.scoring import Scorer, Transformed
from mocodet.dpm.windows import Scan, Windows
from mocodet.errors import InputError
from mocodet.features.pyramid import Sampling, build_pyramid
from mocodet.features.working_size import Picture
from mocodet.moco.maps import Grid
from mocodet.nms import suppress
from mocodet.rows import Candidates, Detections
from mocodet.settings import ScanSettings

MAX_PIXELS = 16_000_000


def scan_memory(
    samplings: Iterable[Sampling], original: np.ndarray, working: np.ndarray, name: object
) -> int:
    """The bytes that a process needs to scan an image of these sizes. One that is too large is refused."""
    growth = 4 if any(sampling.extra_octave for sampling in samplings) else 1
    if growth * working.prod() > MAX_PIXELS:
        raise InputError(
            f"{name}: more than {MAX_PIXELS // growth // 10**6} megapixels cannot be scanned; scale it down"
        )
    return int(500_000_000 + 600 * growth * working.prod() + 10 * original.prod())


@dataclass(frozen=True)
class Evidence:
    """All that later stages need from one class's scan of one image."""

    detections: Detections
    candidates: Candidates
    parts: np.ndarray  # (candidate, part, level, row, column): the smoothed part maps around each
    grid: Grid
    final_map: np.ndarray


@dataclass(frozen=True)
class Baseline:
    models: tuple[Model, ...]

    @cached_property
    def _scorers(self) -> list[Scorer]:
        return [Scorer(model) for model in self.models]

    def scans(self, image: np.ndarray) -> Iterator[Scan]:
        transformed: dict[Sampling, Transformed] = {}
        for scorer in self._scorers:
            if (sampling := scorer.model.sampling) not in transformed:
                transformed[sampling] = Transformed(build_pyramid(image, sampling))
            yield Scan(scorer, transformed[sampling])

    def detect(self, picture: Picture, threshold: float | None = None) -> Iterator[Detections]:
        """Each model's detections above `threshold`, by default the benchmark's."""
        for scan in self.scans(picture.pixels):
            floor = scan.scorer.model.benchmark_threshold if threshold is None else threshold
            yield picture.restored(_detections(scan, scan.windows(floor)))

    def evidence(self, picture: Picture, settings: ScanSettings) -> Iterator[Evidence]:
        for scan in self.scans(picture.pixels):
            benchmark, pyramid = scan.scorer.model.benchmark_threshold, scan.pyramid
            windows = scan.windows(min(benchmark, settings.floor))
            loose = suppress(
                windows.box,
                windows.score,
                settings.overlap,
                iou=True,
                inclusive=True,
                limit=settings.at_most or -1,
            )
            loose = loose[: max(settings.at_least, (windows.score[loose] > settings.floor).sum())]
            grid = Grid(np.array(pyramid.size), pyramid.cell / pyramid.scales[pyramid.interval :])
            candidates, parts = describe_windows(scan, grid, windows[loose], settings.part_lattice)
            detections = _detections(scan, windows[windows.score > benchmark])
            found = picture.restored(detections), picture.restored(candidates)
            yield Evidence(*found, parts, grid, final_map(scan, grid))


def _detections(scan: Scan, windows: Windows) -> Detections:
    scores, boxes = scan.detections(windows)
    return Detections(np.zeros(len(scores), np.int32), scores, boxes)
