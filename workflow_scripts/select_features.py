from pathlib import Path

from mocodet.core import hdf5
from mocodet.evolve.examples import Examples
from mocodet.evolve.selection import select_features
from mocodet.learners.folds import generator
from mocodet.settings import SelectionSettings
from mocodet.workflow.job import run
from mocodet.workflow.stores import open_store


def job(
    out: Path,
    label: str,
    calibration: Path,
    start: Path,
    seed: int,
    folds: int,
    iteration: int,
    settings: SelectionSettings,
    **blocks,
):
    candidates, store = open_store(label, **blocks)
    examples, logits = hdf5.load(calibration, "examples", Examples), hdf5.load(start, "score")
    shape = folds, int(candidates.component.max(initial=0)) + 1
    rng = generator(seed, "selection", label, iteration)
    selections = select_features(store, examples, candidates.component, logits, settings, shape, rng)
    hdf5.save(out, selections=selections, origins=store.origins([own.pooled for own in selections]))


run(job, snakemake)
