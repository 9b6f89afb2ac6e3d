"""The jobs that follow the views: training the heads, and scanning with them."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from mocodet.baselines.dense.baseline import ClassEvidence, Dense
from mocodet.baselines.dense.projection import Projection
from mocodet.baselines.dense.samples import Sample, sample_of
from mocodet.baselines.dense.views import View, read_views
from mocodet.baselines.protocol import Baseline
from mocodet.baselines.scan import ScanJob
from mocodet.core import hdf5
from mocodet.core.pool import in_order
from mocodet.core.threads import one_thread
from mocodet.features.backbone.stored import Network
from mocodet.features.backbone.weights import Weights
from mocodet.jobs.annotations import read_images, read_truths
from mocodet.jobs.job import Job, given_threads
from mocodet.jobs.pictures import load_pictures, shard_files
from mocodet.learners.folds import generator

PROJECTED_IMAGES = 300  # whose cells the principal axes are learned from


class HeadsJob(Job):
    """A head without each fold. They share the views in memory, so they are one job."""

    name = "heads"

    backbone: Path
    views: list[Path]
    images: Path
    boxes: Path
    labels: list[str]
    folds: int
    cells: int  # in all views
    steps: int
    crop: int
    width: int
    channels: int
    seed: int

    def run(self, out: Path) -> None:
        from mocodet.baselines.dense.training.ensemble import exported
        from mocodet.baselines.dense.training.trainer import Trainer, train_together

        with one_thread():
            projection, fold = self._projection(), read_images(self.images).fold
            samples = self._samples(projection)
        trainers = []
        for k in range(self.folds):
            own = [views for views, held_out in zip(samples, fold == k, strict=True) if not held_out]
            sizes = len(self.labels), self.width, self.crop, self.steps
            trainers.append(Trainer(own or samples, projection.scale, *sizes, seed=(self.seed, k)))
        checkpoints = [out.with_name(f"unfinished-{k}.h5") for k in range(self.folds)]
        train_together(trainers, checkpoints, given_threads())
        heads = [trainer.head for trainer in trainers]
        del samples, own, trainers
        baseline = Dense(
            hdf5.load(self.backbone, "weights", Weights),
            hdf5.load(self.backbone, "network", Network),
            Network.of(exported(heads, projection)),
            np.full(self.folds, 1 / self.folds, np.float32),
            self.labels,
            self.labels,
        )
        hdf5.save(out, baseline=baseline)
        for file in checkpoints:
            file.unlink(missing_ok=True)

    def memory(self) -> int:
        """In bytes."""
        return heads_memory(self.cells, self.channels, self.folds)

    def _projection(self) -> Projection:
        stride = max(len(read_images(self.images)) // PROJECTED_IMAGES, 1)
        images = (views for shard in self.views for views in read_views(shard, stride))
        return Projection.fit(
            (views[0].cells for views in images), self.channels, generator(self.seed, "axes")
        )

    def _samples(self, projection: Projection) -> list[list[Sample]]:
        truths, sizes = list(read_truths(self.boxes, self.labels).values()), read_images(self.images).size

        def samples_of(image: tuple[int, tuple[View, ...]]) -> list[Sample]:
            number, views = image
            own = [truth[slice(*np.searchsorted(truth.image, [number, number + 1]))] for truth in truths]
            return [sample_of(view, projection, own, sizes[number]) for view in views]

        images = enumerate(views for shard in self.views for views in read_views(shard))
        return [own for _, own in in_order(samples_of, images, given_threads(), processes=False)]


def heads_memory(cells: int, channels: int, folds: int) -> int:
    """The bytes to train on so many cells. Their pixels take about 80 each."""
    return 1_000_000_000 + 300_000_000 * folds + (channels + 80) * cells


class DenseScanJob(ScanJob):
    """The scan, on the cells that the views already have."""

    name = "dense_scan"

    views: Path

    def evidence(self, baseline: Baseline) -> Iterator[Iterator[ClassEvidence]]:
        assert isinstance(baseline, Dense)
        pictures = load_pictures(shard_files(self.shard), self.working)
        for picture, views in zip(pictures, read_views(self.views), strict=True):
            yield baseline.evidence(picture, self.settings, views[0].cells)
