"""Where a run's DPM comes from: release 5's files, or training."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from mocodet.baselines.costs import Cost, Workload
from mocodet.baselines.dpm.baseline import Dpm, scan_memory
from mocodet.baselines.dpm.release5 import read_release5
from mocodet.baselines.dpm.suitability import warning_signs
from mocodet.baselines.dpm.training.jobs import ModelJob, PartsJob, RootsJob
from mocodet.baselines.dpm.training.settings import HOG_LBP, Architecture, TrainingSettings
from mocodet.baselines.protocol import FINAL_MAP, PART_MAPS
from mocodet.baselines.source import GivenSource, Source
from mocodet.core.boxes import CORNERS, area
from mocodet.data.dataset import Dataset
from mocodet.features.pyramid import Sampling
from mocodet.features.working_size import WorkingSize
from mocodet.jobs.cache import copy_model
from mocodet.jobs.planner import Planner
from mocodet.jobs.run import RunSettings
from mocodet.settings import ScanSettings

# Mining holds the background to -1, and with it the objects that look like unlabelled ones.
TRAINED_FLOOR = -1.2
MINING, RELABELLING = 0.2, 0.004  # CPU seconds a megapixel, and an object
TRAINING_MEMORY, TRAINING_DISK = 1_700_000_000, 300_000_000  # bytes for a class


@dataclass(frozen=True)
class DpmSource(Source):
    baseline = Dpm
    sections = {
        "training": (TrainingSettings, TrainingSettings()),
        "dpm": (Architecture, Architecture()),
        "hog_lbp": (Architecture, HOG_LBP),
    }

    @classmethod
    def of(cls, run: RunSettings) -> Source | None:
        match run.baseline.source:
            case "release5":
                return Release5(run.baseline.all_classes, Path(run.baseline.folder))
            case "train":
                return Trained(run.dpm)
            case "hog-lbp":
                return Trained(run.hog_lbp)
        return None


@dataclass(frozen=True)
class Release5(GivenSource, DpmSource):
    """A folder with `<label>_final.mat` for each class."""

    folder: Path

    def downloads(self, labels: list[str]) -> list[Path]:
        return [self.folder / f"{label}_final.mat" for label in labels]

    def fit(self, plan: Planner) -> list[Path]:
        return list(map(copy_model, self.downloads(plan.inputs.scanned)))

    def scan_settings(self, run: RunSettings) -> ScanSettings:
        """VOC's images hold a few objects each, and these models score much clutter just above -1."""
        likely = -0.5 if run.scan.likely is None else run.scan.likely
        return run.scan.model_copy(update={"at_most": run.scan.at_most or 60, "likely": likely})

    def own_maps(self, labels: list[str]) -> set[str]:
        has_parts = all(sampling.parts for sampling in self._samplings(tuple(labels)))
        return {FINAL_MAP, PART_MAPS} if has_parts else {FINAL_MAP}

    def memory(self, labels: list[str], size: np.ndarray, working: np.ndarray) -> int:
        return scan_memory(self._samplings(tuple(labels)), size, working)

    @cache  # noqa: B019
    def _samplings(self, labels: tuple[str, ...]) -> list[Sampling]:
        return [read_release5(file).sampling for file in self.downloads(list(labels))]


@dataclass(frozen=True)
class Trained(DpmSource):
    architecture: Architecture

    cross_fitted = True

    def fit(self, plan: Planner) -> list[Path]:
        run, inputs = plan.run, plan.inputs
        shared: dict = {
            "images": inputs.training_images,
            "boxes": inputs.training_boxes,
            "shards": list(inputs.training_shards),
            "working": inputs.working,
            "settings": run.training,
            "seed": run.seed,
        }
        latest = plan.add(RootsJob(architecture=self.architecture, **shared))
        if self.architecture.parts:
            latest = plan.add(PartsJob(roots=latest, parts=self.architecture.parts, **shared))
        return plan.all(plan.add(ModelJob(previous=latest, folds=run.folds, **shared)))

    def scan_settings(self, run: RunSettings) -> ScanSettings:
        floor = TRAINED_FLOOR if run.scan.floor is None else run.scan.floor
        return super().scan_settings(run).model_copy(update={"floor": floor})

    def working_size(self, training: Dataset, labels: list[str]) -> WorkingSize:
        objects = training.objects.merge(training.images, on="image")
        classes = [objects[objects["label"] == label] for label in labels]
        sides = [np.sqrt(area(own[CORNERS].to_numpy())) for own in classes]
        megapixels = [(own["width"] * own["height"]).to_numpy() / 1e6 for own in classes]
        return WorkingSize.suiting(sides, megapixels, self.architecture.cell)

    def own_maps(self, labels: list[str]) -> set[str]:
        return {FINAL_MAP, PART_MAPS} if self.architecture.parts else {FINAL_MAP}

    def memory(self, labels: list[str], size: np.ndarray, working: np.ndarray) -> int:
        return scan_memory([Sampling(self.architecture.cell)], size, working)

    def poor_fit(self, training: Dataset) -> list[str]:
        return warning_signs(training)

    def cost(self, run: RunSettings, work: Workload) -> Cost:
        settings, scan, classes = run.training, super().cost(run, work), len(work.objects)
        megapixels = work.training.prod(axis=1).sum() / 1e6
        mining = MINING * (3 if self.architecture.lbp else 1)
        a_round = mining * min(megapixels, settings.round_megapixels)
        relabelling = RELABELLING * work.objects.clip(max=settings.positives).mean()
        a_class = {
            RootsJob.name: settings.root_rounds / 2 * (a_round + relabelling),
            PartsJob.name: settings.part_rounds * (a_round + relabelling) * bool(self.architecture.parts),
            ModelJob.name: 2 * run.folds * a_round
            + 3 * relabelling
            + mining * min(megapixels, settings.final_megapixels),
        }
        return Cost(
            scan.seconds | {rule: seconds * work.turns for rule, seconds in a_class.items()},
            max(scan.memory, TRAINING_MEMORY * min(work.cores, classes)),
            scan.disk + TRAINING_DISK * classes,
        )
