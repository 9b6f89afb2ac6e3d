"""The baseline detector: several classes' models, sharing each image's pyramid and its transform."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from mocodet.baselines.dpm.cascade import Cascade, CascadeScan, Prepared
from mocodet.baselines.dpm.model import Model
from mocodet.baselines.dpm.responses import as_candidates, final_map, part_maps
from mocodet.baselines.dpm.scoring import Scorer, Transformed
from mocodet.baselines.dpm.windows import Scan, Windows
from mocodet.core.errors import InputError
from mocodet.core.grids import Grid
from mocodet.core.nms import suppress
from mocodet.core.rows import Detections
from mocodet.features.pyramid import Sampling, build_pyramid
from mocodet.features.working_size import Picture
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


class Evidence:
    """What later stages may need from one class's scan of one image. A fast scan has no maps."""

    def __init__(self, picture: Picture, settings: ScanSettings, scan: Scan) -> None:
        self._scan, self._picture, self._settings = scan, picture, settings
        pyramid, self._benchmark = scan.pyramid, scan.scorer.model.benchmark_threshold
        self._windows = windows = scan.windows(min(self._benchmark, settings.floor))
        limit = settings.at_most or -1
        loose = suppress(windows.box, windows.score, settings.overlap, iou=True, inclusive=True, limit=limit)
        self._loose = windows[loose[: max(settings.at_least, (windows.score[loose] > settings.floor).sum())]]
        self.candidates = picture.restored(as_candidates(scan, self._loose))
        self.grid = Grid(np.array(pyramid.size), pyramid.cell / pyramid.scales[pyramid.interval :])

    @property
    def detections(self) -> Detections:
        windows = self._windows[self._windows.score > self._benchmark]
        return self._picture.restored(_detections(self._scan, windows))

    @property
    def parts(self) -> np.ndarray:
        return part_maps(self._scan, self.grid, self._loose, self._settings.part_lattice)

    @property
    def final_map(self) -> np.ndarray:
        return final_map(self._scan, self.grid)


@dataclass(frozen=True)
class Baseline:
    models: tuple[Model, ...]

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
        self, picture: Picture, threshold: float | None = None, fast: bool = False
    ) -> Iterator[Detections]:
        """Each model's detections above `threshold`, by default the benchmark's."""

        def found(scan: Scan) -> Detections:
            floor = scan.scorer.model.benchmark_threshold if threshold is None else threshold
            return picture.restored(_detections(scan, scan.windows(floor)))

        return map(found, self.scans(picture.pixels, fast))

    def evidence(self, picture: Picture, settings: ScanSettings) -> Iterator[Evidence]:
        return map(partial(Evidence, picture, settings), self.scans(picture.pixels, settings.fast))


def _detections(scan: Scan, windows: Windows) -> Detections:
    scores, boxes = scan.detections(windows)
    return Detections(np.zeros(len(scores), np.int32), scores, boxes)
