"""What a baseline or stage adds its jobs to."""

import math
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from mocodet.features.working_size import WorkingSize
from mocodet.jobs.cache import slug
from mocodet.jobs.job import ClassJob, Job, ShardJob
from mocodet.jobs.run import RunSettings
from mocodet.jobs.spec import Spec


@dataclass(frozen=True)
class Inputs:
    """A run's images and labels, checked, and saved as tables that are named by their content.

    To jobs, each tile of a large image is an image. `jobs.wholes` leads back to the data set's images.
    """

    labels: list[str]  # the classes to evolve
    scanned: list[str]  # these and, where runs share a scan, others
    scored: list[str]  # `labels` and those that only the test images have
    working: WorkingSize
    shards: list[str]  # digests of the lists of images, training images first
    spans: dict[str, tuple[int, int]]  # each shard's rows among the images
    training_shards: dict[str, int]  # and the fold of each, if the baseline is cross-fitted
    images: Path  # name, tile, height, width and fold of every image, in the shards' order
    training_images: Path
    training_boxes: Path
    whole_images: Path  # in the same order, but not cut into tiles
    whole_training_boxes: Path
    test_boxes: Path  # in whole images
    dataset: Path


@dataclass(frozen=True)
class Target:
    """The outputs of one folder of the cache."""

    files: list[Path]
    link: str  # where the run's own folder shows them, such as `iteration-1/fusion`


@dataclass(frozen=True)
class Planner:
    """Collects a run's jobs. Nothing is written until a job is about to run."""

    run: RunSettings
    inputs: Inputs
    specs: dict[Path, Spec] = field(default_factory=dict)  # by folder
    targets: dict[str, Target] = field(default_factory=dict)  # by the name that users ask for
    phase: str = "baseline"
    suffix: str = ""

    def within(self, phase: str, suffix: str = "") -> Planner:
        """The same plan. Further jobs show in the run's folder `phase`, and their targets end in `suffix`."""
        return replace(self, phase=phase, suffix=suffix)

    def add(self, job: Job, variant: str = "") -> Path:
        """Plan a job, or one for each class or shard, and return the path of its output.

        That path may hold `{label}` or `{shard}`. Give it as it is to a job for the same class or shard,
        and through `all` to any other. `variant` tells apart two jobs of one kind in one phase.
        """
        if isinstance(job, ClassJob) and self.inputs.labels == self.inputs.scanned:
            job = job.model_copy(update={"batch": math.ceil(len(self.inputs.labels) / self.run.class_jobs)})
        spec = Spec.of(job, self.inputs.scanned)
        folder = spec.folder(job.name)
        self.specs[folder] = spec
        name = "-".join(filter(None, [job.name.replace("_", "-"), variant]))
        self.targets[name + self.suffix] = Target(self.all(folder / job.file), f"{self.phase}/{name}")
        return folder / job.file

    def job_counts(self) -> dict[Path, int]:
        """By folder. A batch of classes is one job."""
        files = dict.fromkeys(file for target in self.targets.values() for file in target.files)
        return Counter(file.parent for file in files if self.specs[file.parent].batch(file.stem))

    def all(self, path: Path | None) -> list[Path]:
        """An output's file for every class or shard; none for no output."""
        if path is None:
            return []
        if path.name == ShardJob.file:
            return [path.with_name(path.name.format(shard=shard)) for shard in self.inputs.shards]
        if path.name == ClassJob.file:
            return [path.with_name(path.name.format(label=slug(label))) for label in self.inputs.labels]
        return [path]
