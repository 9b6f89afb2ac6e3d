from pathlib import Path

from mocodet.core import hdf5
from mocodet.core.rows import Candidates
from mocodet.evolve.examples import label_examples
from mocodet.jobs.labels import read_images, read_truths
from mocodet.settings import ExampleSettings
from mocodet.stages.calibration import calibrate, calibrated
from mocodet.workflow.job import run


def job(
    out: Path,
    label: str,
    candidates: Path,
    images: Path,
    boxes: Path,
    folds: int,
    settings: ExampleSettings,
    cross_fitted: bool,
    suppressed: bool,
):
    table = hdf5.load(candidates, "candidates", Candidates)
    examples = label_examples(table, read_truths(boxes, [label])[label], read_images(images).fold, settings)
    if suppressed:
        examples = examples.without_duplicates(table.score)
    models = calibrate(table.score, examples, folds)
    if cross_fitted:
        models = examples.recentred(models, table.score[:, None])
    hidden = examples.memorised(table.score) & settings.hide_memorised
    hdf5.save(
        out,
        examples=examples,
        hidden=hidden,
        model=models,
        score=calibrated(models, table.score, examples.fold),
    )


run(job, snakemake)
