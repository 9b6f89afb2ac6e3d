"""Other ways to run the same jobs give the same result."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from workflow.project import FINAL, ROOT, SMALL_RUN

pytestmark = pytest.mark.slow

QUICK = ["--seconds-between-status-checks=1", "--jobs=2"]
# Runs a command, and kills its first batch job.
KILL_ONE = """
until job=$(squeue -h -t R -o %i | head -1); [ -n "$job" ]; do sleep 0.2; done && scancel -s KILL -f $job &
"$@"
"""
COUNTING_QUEUE = """#!/bin/bash
echo "$@" >> submitted
(until [ $(wc -l < submitted) -ge 12 ]; do sleep 0.2; done; flock turn bash "${@: -1}") &> /dev/null &
echo $!
"""


def assert_same_result(project, local):
    assert (project / FINAL).read_text() == (local / FINAL).read_text()
    assert project.detector_content() == local.detector_content()


@pytest.mark.skipif(
    not shutil.which("slurmctld") or os.geteuid(),
    reason="needs root, and slurmctld, slurmd, slurm-client and munge",
)
def test_slurm_with_a_job_that_is_killed_once(small, local):
    cluster = ["unshare", "--net", "--mount", Path(__file__).with_name("one-node-slurm.sh"), small / "slurm"]
    options = [
        "--slurm-no-account",
        "--slurm-status-command=squeue",
        "--slurm-init-seconds-before-status-checks=1",
    ]
    wrapper = [*cluster, "timeout", "-k", "10", "1200", "bash", "-c", KILL_ONE, "-"]
    small.run("--profile", ROOT / "profiles/slurm", *options, *QUICK, "--", FINAL, wrapper=wrapper)
    asked = {(int(mb), int(time)) for time, mb in re.findall(r"runtime=(\d+), mem_mb=(\d+)", small.output)}
    assert small.output.count("Trying to restart job") == 1
    assert {(1007, 30), (2014, 60)} <= asked  # a scan, and its retry
    assert "of 2" in (small / FINAL).read_text()
    assert_same_result(small, local)


def test_cluster_generic(small, local):
    (submit := small / "qsub").write_text(
        '#!/bin/bash\necho "$@" >> submitted\nbash "${@: -1}" &> /dev/null &\necho $!\n'
    )
    submit.chmod(0o755)
    wrapper = ["env", f"PATH={small.folder}:{os.environ['PATH']}"]
    small.run("--profile", ROOT / "profiles/cluster-generic", *QUICK, "--", FINAL, wrapper=wrapper)
    assert "h_vmem=2000M,h_rt=0:15:0" in (small / "submitted").read_text()
    assert_same_result(small, local)


def test_a_cluster_is_not_held_to_this_machine_s_cores_or_memory(small):
    """The queue starts no job until it holds twelve."""
    (submit := small / "qsub").write_text(COUNTING_QUEUE)
    submit.chmod(0o755)
    small.configure(**SMALL_RUN, baseline={"shard_size": 6})
    wrapper = ["timeout", "-k", "10", "300", "env", f"PATH={small.folder}:{os.environ['PATH']}"]
    options = ["--seconds-between-status-checks=1", "--resources", "cpus=2", "megabytes=1500"]
    small.run(
        "--profile",
        ROOT / "profiles/cluster-generic",
        *options,
        "--",
        "results/shapes/scan.stage",
        wrapper=wrapper,
    )
    assert len((small / "submitted").read_text().splitlines()) == 12
    assert 'downloads=Resource("downloads", 1)' in small.output


@pytest.mark.skipif(not shutil.which("conda"), reason="needs conda")
def test_conda(small, local):
    small.run("--software-deployment-method", "conda", "--", FINAL)
    assert list(small.folder.glob(".snakemake/conda/*/lib/python*/site-packages/numba"))
    assert "Activating conda environment" in small.output
    # Other builds of the libraries may round differently.
    np.testing.assert_allclose(small.table("shapes/ap.csv")["ap"], local.table("shapes/ap.csv")["ap"], atol=3)


def test_as_a_module_of_another_workflow(small, local):
    (small / "Snakefile").write_text(
        "from mocodet.workflow.code import HOME\n"
        "module mocodet:\n    snakefile: str(HOME / 'Snakefile')\n    config: config\n"
        "use rule * from mocodet as mocodet_*\n"
        f"rule mine:\n    input: '{FINAL}'\n    output: 'mine.txt'\n    shell: 'cp {{input}} {{output}}'\n"
    )
    command = [sys.executable, "-m", "snakemake", "--configfile", "test.yaml", "--cores=2", "mine.txt"]
    subprocess.run(command, cwd=small.folder, check=True)
    assert_same_result(small, local)


def test_snakemake_s_own_report_has_the_results_and_tables(local, tmp_path):
    project = local.copy(tmp_path / "project")
    table = {"title": "Mine", "run": "shapes", "variants": {"before": {"stage": "baseline"}, "after": {}}}
    project.configure({"tables": {"mine": table}}, **SMALL_RUN)
    project.run(FINAL, "results/tables/mine.csv")
    project.run("--report", "all.zip", "--", FINAL, "results/tables/mine.csv")
    with ZipFile(project / "all.zip") as archive:
        assert {"mine.png", "mine.csv", "ap.csv", "report.html"} <= {
            Path(name).name for name in archive.namelist()
        }
