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
from mocodet.features.pyramid import build_pyramid
from mocodet.moco.maps import Grid
from mocodet.nms import suppress
from mocodet.rows import Candidates, Detections
from mocodet.settings import ScanSettings

MAX_PIXELS = 16_000_000


def scan_memory(models: Iterable[Model], height: int, width: int, name: object) -> int:
    """The bytes that a process needs to scan an image. One that is too large is refused by its `name`."""
    growth = 4 if any(model.extra_octave for model in models) else 1
    if growth * height * width > MAX_PIXELS:
        raise InputError(
            f"{name}: more than {MAX_PIXELS // growth // 10**6} megapixels cannot be scanned; scale it down"
        )
    return 500_000_000 + 600 * growth * height * width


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
        transformed: dict[tuple[int, int, bool], Transformed] = {}
        for scorer in self._scorers:
            layout = scorer.model.cell, scorer.model.interval, scorer.model.extra_octave
            if layout not in transformed:
                transformed[layout] = Transformed(build_pyramid(image, *layout))
            yield Scan(scorer, transformed[layout])

    def detect(self, image: np.ndarray, threshold: float | None = None) -> Iterator[Detections]:
        """Each model's detections above `threshold`, by default the benchmark's."""
        for scan in self.scans(image):
            floor = scan.scorer.model.benchmark_threshold if threshold is None else threshold
            yield _detections(scan, scan.windows(floor))

    def evidence(self, image: np.ndarray, settings: ScanSettings) -> Iterator[Evidence]:
        for scan in self.scans(image):
            benchmark, pyramid = scan.scorer.model.benchmark_threshold, scan.pyramid
            windows = scan.windows(min(benchmark, settings.floor))
            loose = suppress(
                windows.box, windows.score, settings.overlap, iou=True, inclusive=True, limit=settings.at_most
            )
            loose = loose[: max(settings.at_least, (windows.score[loose] > settings.floor).sum())]
            grid = Grid(np.array(pyramid.size), pyramid.cell / pyramid.scales[pyramid.interval :])
            candidates, parts = describe_windows(scan, grid, windows[loose], settings.part_lattice)
            detections = _detections(scan, windows[windows.score > benchmark])
            yield Evidence(detections, candidates, parts, grid, final_map(scan, grid))


def _detections(scan: Scan, windows: Windows) -> Detections:
    scores, boxes = scan.detections(windows)
    return Detections(np.zeros(len(scores), np.int32), scores, boxes)
