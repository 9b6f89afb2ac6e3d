from pathlib import Path

from mocodet.baselines.dpm.baseline import Baseline
from mocodet.baselines.dpm.training.cache import Cache
from mocodet.core import hdf5
from mocodet.workflow.job import run
from mocodet.workflow.training import open_trainer


def job(out: Path, label: str, previous: Path, folds: int, **data):
    trainer = open_trainer("finish", label, **data)
    model, fold_models = trainer.final(hdf5.load(previous, "cache", Cache), folds)
    hdf5.save(out, baseline=Baseline((model,)), folds=fold_models)


run(job, snakemake)
