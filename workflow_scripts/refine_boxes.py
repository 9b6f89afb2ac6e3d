from pathlib import Path

from mocodet.core import hdf5
from mocodet.evolve.examples import Examples
from mocodet.jobs.labels import read_images, read_truths
from mocodet.settings import RefinementSettings
from mocodet.stages.refinement import refine, train_refinement
from mocodet.workflow.job import run
from mocodet.workflow.stores import open_store


def job(
    out: Path,
    label: str,
    calibration: Path,
    previous: Path,
    images: Path,
    boxes: Path,
    folds: int,
    settings: RefinementSettings,
    **blocks,
):
    candidates, store = open_store(label, **blocks)
    examples, score = hdf5.load(calibration, "examples", Examples), hdf5.load(previous, "score")
    models = train_refinement(
        store, candidates, score, examples, read_truths(boxes, [label])[label], folds, settings
    )
    box = refine(models, store, candidates, examples.fold, read_images(images).size)
    hdf5.save(out, model=models, score=score, box=box)


run(job, snakemake)
