from pathlib import Path

from mocodet.dpm.baseline import Baseline
from mocodet.dpm.release5 import read_release5
from mocodet.settings import ScanSettings
from mocodet.workflow.job import run
from mocodet.workflow.loading import shard_files
from mocodet.workflow.scan import scan_shard


def job(out: Path, shard: str, models: list[Path], labels: list[str], settings: ScanSettings):
    baseline = Baseline(tuple(map(read_release5, models, labels)))
    scan_shard(baseline, shard_files(shard), settings, out)


run(job, snakemake)
