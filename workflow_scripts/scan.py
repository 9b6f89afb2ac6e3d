from pathlib import Path

from mocodet.dpm.baseline import Baseline
from mocodet.dpm.release5 import read_release5
from mocodet.settings import ScanSettings
from mocodet.workflow.job import run
from mocodet.workflow.scan import scan_shard
from mocodet.workflow.tables import read_shard_list


def job(out: Path, images: Path, models: list[Path], labels: list[str], settings: ScanSettings):
    baseline = Baseline(tuple(map(read_release5, models, labels)))
    scan_shard(baseline, read_shard_list(images), settings, out)


run(job, snakemake)
