from pathlib import Path

from mocodet.core import hdf5
from mocodet.evolve.examples import Examples
from mocodet.jobs.shards import class_rows
from mocodet.settings import AppearanceSettings
from mocodet.stages.appearance import ClassAppearance
from mocodet.workflow.job import run


def job(
    out: Path,
    label: str,
    candidates: Path,
    calibration: Path,
    scenes: Path,
    folds: int,
    settings: AppearanceSettings,
    fisher: list[Path] | None = None,
    learned: list[Path] | None = None,
    descriptors: list[Path] | None = None,
):
    examples, previous = hdf5.load(calibration, "examples", Examples), hdf5.load(calibration, "score")
    scores = hdf5.load(scenes, "scores")[hdf5.load(candidates, "candidates/image")]
    column = hdf5.load(scenes, "labels").index(label)
    sources = [class_rows(paths, label) for paths in (fisher, learned, descriptors) if paths]
    model, features = ClassAppearance.train(sources, scores, column, examples, previous, folds, settings)
    hdf5.save(out, model=model, features=features, score=model.logits(previous, features, examples.fold))


run(job, snakemake)
