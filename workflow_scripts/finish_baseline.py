from pathlib import Path

from mocodet import hdf5
from mocodet.dpm.baseline import Baseline
from mocodet.train.cache import Cache
from mocodet.workflow.job import run
from mocodet.workflow.training import open_trainer


def job(out: Path, label: str, previous: Path, folds: int, **data):
    trainer = open_trainer("finish", label, **data)
    cache = trainer.finish(hdf5.load(previous, "cache", Cache))
    without = tuple(trainer.without(cache, fold) for fold in range(folds))
    hdf5.save(out, baseline=Baseline((cache.model,)), folds=without)


run(job, snakemake)
