import hashlib
import os
import re
import signal
import sys
import tarfile
import time
from contextlib import suppress
from pathlib import Path

import joblib
import psutil
import pytest
from workflow.project import FINAL

STALLED_DELIVERY = """
import sys, time
if "DeliveryJob" in str(sys.orig_argv):
    open("busy", "w")
    time.sleep(600)
"""


def running_scripts(process):
    """Jobs that take a core. A job's shell and its forks name the same log; a decision takes none."""
    scripts = set()
    for child in psutil.Process(process.pid).children(recursive=True):
        with suppress(psutil.Error):
            scripts.update(re.findall(r"job\.py .* (results/\S+\.log)", " ".join(child.cmdline())))
    return sum(not script.endswith("decision.log") for script in scripts)


@pytest.mark.slow
def test_killed_runs_on_32_cores_end_as_an_undisturbed_one(fresh, finished):
    """Each kill comes while a file is half written, the last behind a checkpoint, where Snakemake's own
    check for incomplete files does not reach."""
    busiest = 0
    for stage, finished_files in [("scan", 0), ("store", 0), ("maps", 2)]:
        process, cache = fresh.start(FINAL, cores=32), fresh / "results/cache" / stage
        while len(list(cache.glob("*/[!.]*.h5"))) < finished_files or not list(cache.glob("*/.partial-*.h5")):
            assert process.poll() is None, fresh.output
            busiest = max(busiest, running_scripts(process))
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        fresh.run("--unlock")
    jobs = fresh.run("--verbose", FINAL, cores=32)
    assert 0 < fresh.output.count("Selected jobs:") <= 2 * jobs.total()  # the scheduler does not poll
    assert 0 < busiest <= joblib.cpu_count()
    assert fresh.detector_content() == finished.detector_content()
    for name in ("final_map.txt", "ap.csv", "detections.csv"):
        assert (fresh / "results/shapes" / name).read_bytes() == (
            finished / "results/shapes" / name
        ).read_bytes()


@pytest.mark.parametrize("kill", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_delivery_leaves_the_earlier_results(project, finished, kill):
    (project / "results/cache/runs/shapes.json").touch()
    (project / "sitecustomize.py").write_text(STALLED_DELIVERY)
    path = os.pathsep.join([str(project.folder), *filter(None, [os.environ.get("PYTHONPATH")])])
    process = project.start(FINAL, wrapper=["env", "--default-signal=INT", f"PYTHONPATH={path}"])
    while not (project / "busy").exists():
        assert process.poll() is None, project.output
        time.sleep(0.05)
    os.killpg(process.pid, kill)
    assert process.wait() != 0
    assert project.detector_content() == finished.detector_content()
    assert (project / FINAL).read_text() == (finished / FINAL).read_text()
    assert "delivery" in project.run("--nolock", FINAL)


def test_jobs_start_from_an_environment_whose_path_has_a_space(project, tmp_path):
    (tmp_path / "My Projects").symlink_to(sys.prefix)
    project.python = tmp_path / "My Projects" / Path(sys.executable).relative_to(sys.prefix)
    project.configure(evolution={"xi": 200})
    assert project.run("--printshellcmds", "results/shapes/decision-1.stage") == {"decision": 1, "stage": 1}
    assert "My Projects" in project.output


def test_other_test_labels_on_one_core_with_all_classes_in_one_job_give_the_same_detector(fresh, finished):
    for path in sorted(fresh.folder.glob("shapes/Annotations/*"))[3::4]:
        path.write_text(path.read_text().replace("disc", "Box é"))
    fresh.configure(class_jobs=1)
    jobs = fresh.run(FINAL, cores=1)
    assert (jobs["calibration"], jobs["fusion"]) == (1, 2)
    assert len(list(fresh.folder.glob("results/shapes/iteration-1/fusion/*.h5"))) == 2
    assert not fresh.run(FINAL)
    assert fresh.detector_content() == finished.detector_content()
    assert (fresh / FINAL).read_text() != (finished / FINAL).read_text()


@pytest.mark.parametrize(
    ("file", "kept"),
    [
        ("shapes/JPEGImages/070.jpg", 900),
        ("shapes/JPEGImages/071.jpg", 0),
        ("shapes/Annotations/005.xml", 30),
        ("models/disc_final.mat", 0),
        ("models/disc_final.mat", 500),
    ],
)
def test_a_missing_or_broken_file_stops_the_run_before_any_job(fresh, file, kept):
    path = fresh / file
    path.write_bytes(path.read_bytes()[:kept]) if kept else path.unlink()
    assert not fresh.run(FINAL, fails=True)
    assert re.search(rf"WorkflowError:\s+.*{path.stem}.*", fresh.output), fresh.output


def test_missing_data_is_downloaded_or_asked_for(fresh, site, address):
    with tarfile.open(site / "voc.tar", "w") as tar:
        tar.add(fresh / "shapes", "VOCdevkit/VOC2007")
    model = (fresh / "models/disc_final.mat").rename(site / "disc_final.mat")

    def configure(model_address):
        files = {
            path.name: f"sha256:{hashlib.sha256(path.read_bytes()).hexdigest()}" for path in site.iterdir()
        }
        voc = dict.fromkeys(["VOCtrainval_06-Nov-2007.tar", "VOCtest_06-Nov-2007.tar"], files["voc.tar"])
        downloads = {
            "voc07": {"mirrors": [address], "files": voc},
            "release5": {"mirrors": [model_address], "files": files},
        }
        fresh.configure({"downloads": downloads}, data={"folder": "data/VOC2007", "download": True})

    for name in ("VOCtrainval_06-Nov-2007.tar", "VOCtest_06-Nov-2007.tar"):
        (site / name).hardlink_to(site / "voc.tar")
    configure(f"{address}/gone")
    assert "download" in fresh.run("-n", FINAL)
    fresh.run(FINAL, fails=True)
    assert f"put it at {fresh / 'models' / model.name}" in fresh.output
    configure(address)
    assert fresh.run("results/shapes/scan.stage") == {"download": 1, "scan": 2, "stage": 1}
    assert not fresh.run("results/shapes/scan.stage")
