"""Where a run's baseline comes from: release 5's files, another model file, or training."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from mocodet.baselines.dpm.release5 import read_release5
from mocodet.core.boxes import CORNERS, area
from mocodet.core.errors import InputError
from mocodet.data.dataset import Dataset
from mocodet.features.pyramid import Sampling
from mocodet.features.working_size import WorkingSize
from mocodet.jobs.cache import CACHE, digest, update
from mocodet.workflow.config import Run


@dataclass(frozen=True)
class Source:
    scanned: list[str]
    models: dict[str, str]  # a copy of each scanned class's file; none if they are to be trained
    samplings: list[Sampling]
    working: WorkingSize


def find_source(run: Run, training: Dataset) -> Source:
    if run.detections:
        return Source(scanned_labels(run, training), {}, [], _chosen(run, WorkingSize()))
    if architecture := run.architecture:
        labels = scanned_labels(run, training)
        sampling = Sampling(architecture.cell, lbp=architecture.lbp, parts=architecture.parts > 0)
        return Source(labels, {}, [sampling], _chosen(run, _suitable(training, labels, architecture.cell)))
    if run.uses_release5:
        files = release5_files(run, training)
        samplings = [read_release5(file).sampling for file in files.values()]
        copies = {label: _copy(file) for label, file in files.items()}
        return Source(list(files), copies, samplings, _chosen(run, WorkingSize()))

    from mocodet.detector import Detector  # slow to import

    file = Path(run.baseline.source)
    (chain,) = Detector.open(file).chains
    models = {model.label: model for model in chain.baseline.models}
    labels = [label for label in scanned_labels(run, training) if label in models]
    if not labels or set(run.classes or ()) - set(labels):
        wanted = ", ".join(run.classes or training.labels)
        raise InputError(f"{file}: detects {', '.join(models)}, but the run is for {wanted}")
    samplings = [models[label].sampling for label in labels]
    return Source(labels, dict.fromkeys(labels, _copy(file)), samplings, _chosen(run, chain.working))


def release5_files(run: Run, training: Dataset) -> dict[str, Path]:
    return {label: Path(run.baseline.folder, f"{label}_final.mat") for label in scanned_labels(run, training)}


def scanned_labels(run: Run, training: Dataset) -> list[str]:
    known = sorted(training.objects["label"].unique()) if run.architecture else training.labels
    if unknown := ", ".join(sorted(set(run.classes or ()) - set(known))):
        raise InputError(
            f"classes: the training images of {run.data.folder} hold no {unknown}, but {', '.join(known)}"
        )
    if not known:
        raise InputError(f"{run.data.folder}: the training images hold no box to learn from")
    every = run.baseline.all_classes and not run.architecture
    return sorted(set(run.classes)) if run.classes and not every else known


def _suitable(training: Dataset, labels: list[str], cell: int) -> WorkingSize:
    objects = training.objects.merge(training.images, on="image")
    classes = [objects[objects["label"] == label] for label in labels]
    sides = [np.sqrt(area(own[CORNERS].to_numpy())) for own in classes]
    return WorkingSize.suiting(
        sides, [(own["width"] * own["height"]).to_numpy() / 1e6 for own in classes], cell
    )


def _chosen(run: Run, default: WorkingSize) -> WorkingSize:
    return WorkingSize(**asdict(default) | run.working_size.model_dump(exclude_none=True))


def _copy(model: Path) -> str:
    """So that a model that is moved or touched is not a new one."""
    content = model.read_bytes()
    return update(f"{CACHE}/models/{digest(content.hex())}{model.suffix}", content)
