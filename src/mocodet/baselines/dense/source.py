"""A run whose `baseline.source` is dense: a frozen network sees each view once, and heads learn on that."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from mocodet.baselines.costs import Cost, Workload
from mocodet.baselines.dense.baseline import OVERLAP, Dense, dense_memory
from mocodet.baselines.dense.cells import CELL, PITCHES, grid_of
from mocodet.baselines.dense.jobs import DenseScanJob, HeadsJob, heads_memory
from mocodet.baselines.dense.schedule import DenseSettings, Rates, Schedule
from mocodet.baselines.dense.sizes import suited_size
from mocodet.baselines.dense.views import BackboneJob, ViewsJob
from mocodet.baselines.protocol import FINAL_MAP
from mocodet.baselines.source import Source
from mocodet.core.boxes import CORNERS, area
from mocodet.core.errors import InputError
from mocodet.data.dataset import Dataset
from mocodet.features.backbone.weights import EXTRA, Weights
from mocodet.features.working_size import WorkingSize
from mocodet.jobs.annotations import read_images, read_shapes, read_truths
from mocodet.jobs.planner import Planner
from mocodet.jobs.run import RunSettings
from mocodet.settings import ScanSettings

BACKBONE_BYTES = 1_500_000_000  # enough to run DINOv2 base
VIEWS_BYTES, CELL_BYTES, MODELS_BYTES = 500_000_000, 1250, 150_000_000  # as expected with DINOv2 small


@dataclass(frozen=True)
class DenseSource(Source):
    baseline = Dense
    sections = {"dense": (DenseSettings, DenseSettings())}

    cross_fitted = True
    needs_pixel_stages = False
    levels = len(PITCHES)
    suppression = {"overlap": OVERLAP, "voting": None}

    @classmethod
    def of(cls, run: RunSettings) -> Source | None:
        return cls() if run.baseline.source == "dense" else None

    def fit(self, plan: Planner) -> list[Path]:
        if not all(map(find_spec, [*EXTRA, "torch", "onnxscript"])):
            raise InputError(
                "a dense baseline needs an extra: run `pip install '.[learned]'` in mocodet's checkout"
            )
        run, inputs, schedule = plan.run, plan.inputs, _schedule(plan)
        views = _plan_views(plan)
        job = HeadsJob(
            backbone=_plan_backbone(plan),
            views=plan.all(views)[: len(inputs.training_shards)],
            images=inputs.training_images,
            boxes=inputs.training_boxes,
            labels=inputs.scanned,
            folds=run.folds,
            cells=schedule.cells,
            steps=schedule.steps,
            crop=schedule.crop,
            width=run.dense.width,
            channels=run.dense.channels,
            seed=run.seed,
        )
        return [plan.add(job)]

    def scan(self, plan: Planner, models: list[Path]) -> Path:
        return plan.add(DenseScanJob(views=_plan_views(plan), **self.scan_fields(plan, models)))

    def own_maps(self, labels: list[str]) -> set[str]:
        return {FINAL_MAP}

    def working_size(self, training: Dataset, labels: list[str]) -> WorkingSize:
        objects = training.objects[training.objects["label"].isin(labels)].merge(training.images, on="image")
        megapixels = (objects["width"] * objects["height"]).to_numpy() / 1e6
        return suited_size(
            np.sqrt(area(objects[CORNERS].to_numpy())), megapixels, objects["label"].to_numpy()
        )

    def memory(self, labels: list[str], size: np.ndarray, working: np.ndarray) -> int:
        return dense_memory(size, working) + BACKBONE_BYTES

    def scan_settings(self, run: RunSettings) -> ScanSettings:
        """The heads limit their own boxes. Training scans the cells that it has, which is the fastest way."""
        return run.scan.model_copy(update={"fast": False})

    def cost(self, run: RunSettings, work: Workload) -> Cost:
        training, test = (
            np.array(list(map(grid_of, side))).reshape(-1, 2) for side in (work.training, work.test)
        )
        schedule, rates = Schedule.of(training, 0, run.folds, run.dense), Rates.here()
        cells = schedule.cells + test.prod(axis=1).sum()
        shards = run.folds + 1 + (len(training) + len(test)) // run.baseline.shard_size
        sharing = min(work.cores, shards)
        seconds = {
            BackboneJob.name: 20_000 * rates.backbone,
            ViewsJob.name: cells * rates.backbone / min(work.cores, 2 * shards),
            HeadsJob.name: 90_000 * rates.backbone
            + schedule.steps * schedule.step_seconds * max(run.folds / work.cores, 1),
            DenseScanJob.name: work.megapixels * 1500 * rates.backbone / sharing,
        }
        memory = max(heads_memory(schedule.cells, run.dense.channels, run.folds), VIEWS_BYTES * sharing)
        return Cost(seconds, memory, CELL_BYTES * cells + MODELS_BYTES)


def _plan_backbone(plan: Planner) -> Path:
    weights = Weights.find(plan.run.learned.backbone)
    return plan.add(
        BackboneJob(shards=list(plan.inputs.training_shards), weights=weights, working=plan.inputs.working)
    )


def _plan_views(plan: Planner) -> Path:
    job = ViewsJob(
        backbone=_plan_backbone(plan),
        training=list(plan.inputs.training_shards),
        count=_schedule(plan).views,
        mirror=plan.run.training.mirror,
        working=plan.inputs.working,
        seed=plan.run.seed,
    )
    return plan.add(job)


def _schedule(plan: Planner) -> Schedule:
    inputs = plan.inputs
    shapes, sizes = read_shapes(inputs.training_images), read_images(inputs.training_images).size
    truths = read_truths(inputs.training_boxes, inputs.scanned).values()
    sides = [(own.box[:, 2:] - own.box[:, :2]).max(axis=1) * (shapes / sizes)[own.image, 0] for own in truths]
    longest = np.quantile(np.concatenate(sides), 0.9) / CELL
    return Schedule.of(np.array(list(map(grid_of, shapes))), longest, plan.run.folds, plan.run.dense)
