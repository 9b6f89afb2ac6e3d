from pathlib import Path

from mocodet.baselines.dpm.baseline import Baseline
from mocodet.baselines.dpm.files import read_model
from mocodet.features.working_size import WorkingSize
from mocodet.jobs.pictures import load_pictures, shard_files
from mocodet.learners.folds import UNSEEN
from mocodet.settings import ScanSettings
from mocodet.workflow.job import run
from mocodet.workflow.scan import scan_shard


def job(
    out: Path,
    shard: str,
    models: list[Path],
    labels: list[str],
    settings: ScanSettings,
    folds: dict[str, int] | None = None,
    working: WorkingSize | None = None,
):
    fold = (folds or {}).get(shard, UNSEEN)
    baseline = Baseline(tuple(read_model(*model, fold) for model in zip(models, labels, strict=True)))
    scan_shard(baseline, load_pictures(shard_files(shard), working), settings, out)


run(job, snakemake)
