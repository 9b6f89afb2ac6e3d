"""A run on another detector's boxes, as `mocodet rescore fit` makes one. It has no test images."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from mocodet.baselines.external.baseline import External
from mocodet.baselines.external.tables import apparent_sizes
from mocodet.baselines.protocol import Boxes
from mocodet.baselines.source import Source
from mocodet.core.boxes import CORNERS
from mocodet.core.rows import Detections
from mocodet.data.dataset import Dataset
from mocodet.features.working_size import WorkingSize
from mocodet.jobs.annotations import read_columns, read_images, save_boxes
from mocodet.jobs.job import ShardJob
from mocodet.jobs.planner import Planner
from mocodet.jobs.run import RunSettings
from mocodet.jobs.shards import write_shard
from mocodet.settings import Settings


class DetectionsSettings(Settings):
    file: str  # a table with the data set's names, whose scores are logits
    with_images: bool


@dataclass(frozen=True)
class ExternalSource(Source):
    settings: DetectionsSettings

    baseline = External
    sections = {"detections": (DetectionsSettings | None, None)}
    suppressed = True

    @classmethod
    def of(cls, run: RunSettings) -> Source | None:
        return cls(run.detections) if run.detections else None

    def sides(self, dataset: Dataset) -> tuple[Dataset, Dataset]:
        found = self._found()
        training = dataset.keep(dataset.images["image"].isin(found["image"]))
        if not self.settings.with_images:
            sizes = apparent_sizes(found).loc[training.images["image"]]
            training.images[["height", "width"]] = sizes.to_numpy()
        return training, training.keep(training.images["image"].isin([]))

    def known_labels(self, training: Dataset) -> list[str]:
        return training.labels

    def working_size(self, training: Dataset, labels: list[str]) -> WorkingSize:
        """Its boxes were found in whole images."""
        return WorkingSize(whole=None)

    def fit(self, plan: Planner) -> list[Path]:
        return []

    def scan(self, plan: Planner, models: list[Path]) -> Path:
        inputs = plan.inputs
        detections = save_boxes(self._found(), read_images(inputs.images).name)
        return plan.add(
            TakenJob(detections=detections, images=inputs.images, labels=inputs.labels, spans=inputs.spans)
        )

    def _found(self) -> pd.DataFrame:
        return pd.DataFrame(read_columns(self.settings.file))


class TakenJob(ShardJob):
    """In place of the scan, and without opening an image."""

    name = "taken"

    detections: Path
    images: Path
    labels: list[str]
    spans: dict[str, tuple[int, int]]

    def run(self, out: Path) -> None:
        table, sizes = read_columns(self.detections), read_images(self.images).size
        boxes = np.column_stack([table[corner] for corner in CORNERS])
        found = Detections(table["image"], table["score"], boxes)
        with write_shard(out, self.labels) as writers:
            for label, writer in zip(self.labels, writers, strict=True):
                own = found[table["label"] == label]
                for image in range(*self.spans[self.shard]):
                    first, stop = np.searchsorted(own.image, [image, image + 1])
                    evidence = Boxes.of(own[first:stop], sizes[image])
                    writer.add(evidence.grid, candidates=evidence.candidates, detections=evidence.detections)
