"""What a baseline is to a plan: where it comes from, and which jobs lead to its candidates."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from mocodet.baselines.costs import Cost, Workload
from mocodet.baselines.kinds import kind_of
from mocodet.baselines.protocol import Baseline, basic_memory
from mocodet.baselines.scan import ScanJob
from mocodet.core.errors import InputError
from mocodet.data.dataset import Dataset
from mocodet.features.working_size import WorkingSize
from mocodet.jobs.planner import Planner
from mocodet.jobs.run import RunSettings
from mocodet.settings import ScanSettings

SCANNING, SCAN_DISK = 0.18, 400_000  # CPU seconds and bytes, for a megapixel and a class
SCAN_MEMORY = 700_000_000


@dataclass(frozen=True)
class Source:
    """A kind of baseline needs `baseline`, `of` and `fit`; the rest has defaults.

    Its fields are all that it knows of a run before planning, so runs with equal sources share their inputs.
    """

    baseline: ClassVar[type[Baseline]]
    sections: ClassVar[dict[str, tuple[Any, Any]]] = {}  # its keys in config.yaml, with types and defaults

    cross_fitted: ClassVar[bool] = False  # a training image is scanned by a model that never saw its fold
    memorised: ClassVar[bool] = False  # it may have been trained on the run's training images
    suppressed: ClassVar[bool] = False  # its candidates are final boxes, which nothing suppresses again

    # What the stages do where their settings leave it open:
    needs_pixel_stages: ClassVar[bool] = True  # descriptors, appearance and refinement
    levels: ClassVar[int] = 63  # a lattice has no more than these
    suppression: ClassVar[dict[str, Any]] = {}  # the rule that `auto` keeps unless another is clearly better

    @classmethod
    def of(cls, run: RunSettings) -> Source | None:
        """The run's source, if its settings ask for this kind of baseline."""
        raise NotImplementedError

    def fit(self, plan: Planner) -> list[Path]:
        """Plan any training, and return the files for `baseline.from_files`."""
        raise NotImplementedError

    def scan(self, plan: Planner, models: list[Path]) -> Path:
        """Plan the jobs that write each shard's evidence."""
        return plan.add(ScanJob(**self.scan_fields(plan, models)))

    def scan_fields(self, plan: Planner, models: list[Path]) -> dict[str, Any]:
        """Those of a `ScanJob`."""
        return {
            "models": models,
            "kind": self.kind(),
            "labels": plan.inputs.scanned,
            "settings": self.scan_settings(plan.run),
            "maps": sorted(self.maps(plan)),
            "folds": plan.inputs.training_shards if self.cross_fitted else {},
            "working": plan.inputs.working,
        }

    def kind(self) -> str:
        """The name under which `detector.h5` records its baseline."""
        return kind_of(self.baseline)

    def scan_settings(self, run: RunSettings) -> ScanSettings:
        return run.scan.model_copy(update={"at_most": run.scan.at_most or 600})

    def own_maps(self, labels: list[str]) -> set[str]:
        """As `Baseline.maps`, before there is a baseline."""
        return set()

    def maps(self, plan: Planner) -> set[str]:
        """Those that this run's scan keeps."""
        return set() if plan.run.scan.fast else self.own_maps(plan.inputs.scanned)

    def sides(self, dataset: Dataset) -> tuple[Dataset, Dataset] | None:
        """The images to train on and to test on, unless the run's splits say which."""
        return None

    def known_labels(self, training: Dataset) -> list[str]:
        """The classes that it can detect in this data."""
        return sorted(training.objects["label"].unique())

    def scanned_labels(self, training: Dataset, classes: tuple[str, ...] | None) -> list[str]:
        known = self.known_labels(training)
        if unknown := ", ".join(sorted(set(classes or ()) - set(known))):
            raise InputError(
                f"classes: the training images of {training.root} hold no {unknown}, but {', '.join(known)}"
            )
        if not known:
            raise InputError(f"{training.root}: the training images hold no box to learn from")
        return sorted(set(classes)) if classes else known

    def working_size(self, training: Dataset, labels: list[str]) -> WorkingSize:
        """Unless the config sets it."""
        return WorkingSize()

    def memory(self, labels: list[str], size: np.ndarray, working: np.ndarray) -> int:
        """As `Baseline.memory`, before there is a baseline."""
        return basic_memory(size)

    def downloads(self, labels: list[str]) -> list[Path]:
        """The files that it needs and a mirror may have."""
        return []

    def poor_fit(self, training: Dataset) -> list[str]:
        """The reasons to expect that it does badly on this data."""
        return []

    def cost(self, run: RunSettings, work: Workload) -> Cost:
        """Roughly, of its own jobs. This is that of a DPM's scan."""
        scanned = work.megapixels * len(work.objects)
        seconds = {ScanJob.name: SCANNING * scanned / work.cores}
        return Cost(seconds, SCAN_MEMORY * work.cores, SCAN_DISK * scanned)


@dataclass(frozen=True)
class GivenSource(Source):
    """A baseline that was trained elsewhere."""

    all_classes: bool

    memorised = True

    def maps(self, plan: Planner) -> set[str]:
        """None that the run would not read, as they are most of a scan's size."""
        run = plan.run
        is_wanted = run.baseline.keep_maps or run.maps.read_the_baselines(run.examples.hide_memorised)
        return super().maps(plan) if is_wanted else set()

    def known_labels(self, training: Dataset) -> list[str]:
        return training.labels

    def scanned_labels(self, training: Dataset, classes: tuple[str, ...] | None) -> list[str]:
        wanted = super().scanned_labels(training, classes)
        return self.known_labels(training) if self.all_classes else wanted
