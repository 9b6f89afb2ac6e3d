"""Putting a run's trained stages together as `detector.h5`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mocodet.baselines.dpm.baseline import Baseline
from mocodet.baselines.dpm.files import read_model
from mocodet.chain import STAGES, Chain
from mocodet.core import hdf5
from mocodet.features.backbone.embedding import Backbone
from mocodet.features.fisher import Codebook
from mocodet.features.working_size import WorkingSize
from mocodet.jobs.steps import load_step
from mocodet.learners.linear import Linear
from mocodet.settings import BorrowingSettings, ScanSettings, SuppressionSettings
from mocodet.stages.appearance import Appearance, ClassAppearance
from mocodet.stages.calibration import Calibration, Description
from mocodet.stages.image import Stage
from mocodet.stages.iteration import Evolved, Iteration
from mocodet.stages.learned import Learned
from mocodet.stages.refinement import Refinement
from mocodet.stages.suppression import Suppression

Folds = tuple[Linear, ...]


def assemble(
    out: Path,
    labels: list[str],
    scan: ScanSettings,
    working: WorkingSize,
    calibration: list[Path],
    descriptors: list[str],
    suppression: SuppressionSettings,
    models: Sequence[Path] = (),
    whitening: Path | None = None,
    borrowing: BorrowingSettings | None = None,
    codebook: Path | None = None,
    scenes: Path | None = None,
    appearance: Sequence[Path] = (),
    iterations: Sequence[Path] = (),
    refinement: Sequence[Path] = (),
    steps: Sequence[Path] = (),
) -> None:
    """Lists of files follow `labels`, iteration after iteration. Steps that were dropped are left out."""

    def by_class(paths: Sequence[Path], kind: Any) -> dict[str, Any]:
        return {label: hdf5.load(path, "model", kind) for label, path in zip(labels, paths, strict=True)}

    stages: list[Stage] = []
    presence = hdf5.load(scenes, "model", Folds) if scenes else ()
    if whitening and borrowing:
        stages.append(Learned(hdf5.load(whitening, "backbone", Backbone), presence, borrowing))
    stages.append(Calibration(by_class(calibration, Folds)))
    if descriptors:
        stages.append(Description(descriptors))
    if appearance:
        words = hdf5.load(codebook, "codebook", Codebook) if codebook else None
        stages.append(Appearance(words, presence if words else (), by_class(appearance, ClassAppearance)))
    for first in range(0, len(iterations), len(labels)):
        stages.append(Iteration(by_class(iterations[first : first + len(labels)], Evolved)))
    kept = {step.name: path for path in steps if (step := load_step(path)).kept}
    if kept.pop("refinement", None):
        stages.append(Refinement(by_class(refinement, Folds)))
    stages.append(Suppression(suppression))
    stages += [hdf5.load(path, "model", STAGES[name]) for name, path in kept.items()]
    Chain(Baseline(tuple(map(read_model, models, labels))), scan, tuple(stages), working).save(out)
