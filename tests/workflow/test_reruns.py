"""Which jobs an edit reruns."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
import yaml
from data.exports import edit
from workflow.project import DELIVERY, FINAL, SHAPES_RUN

from mocodet.workflow.config import Run, read_config
from mocodet.workflow.planning.plan import Plan


def test_a_finished_run_is_left_alone_even_if_its_data_is_moved_and_touched(project):
    for path in [*project.folder.glob("shapes/*/*.*"), *project.folder.glob("models/*")]:
        path.touch()
    assert set(project.run(FINAL)) <= DELIVERY
    assert not project.run(FINAL)


@pytest.mark.parametrize(
    ("change", "untouched", "first"),
    [
        ({"scan": {"floor": -0.9}}, "codebook", "scan"),
        ({"examples": {"negative": 0.3}}, "scan descriptors fisher scenes part-store-1", "calibration"),
        ({"descriptors": ["lbp"]}, "scan fisher scenes part-store-1", "appearance"),
        ({"maps": {"lattice": {"width": 7}}}, "scan appearance part-store-1", "maps-1"),
        ({"moco": {"bins": 27}}, "scan maps-1", "store-1"),
        ({"selection": {"features": 9}}, "scan store-1", "selection-1"),
        ({"components": {"learner": "linear"}}, "scan selection-1", "components-1"),
        ({"fusion": {"c": 5}}, "scan components-1", "maps-2"),
        ({"evolution": {"xi": 7}}, "scan fusion-3 detector-2", "decision-1"),
        ({"topic_context": {"topics": 3}}, "scan decision-2 class-context-2", "topic-context-2"),
    ],
)
def test_a_setting_moves_the_stages_that_use_it_and_no_earlier_one(
    project, monkeypatch, change, untouched, first
):
    monkeypatch.chdir(project.folder)
    project.configure(**change)
    runs = read_config(yaml.safe_load(Path("test.yaml").read_text())).runs
    before, after = (Plan(runs[name]).record.targets for name in ("plain", "shapes"))
    assert all(before[stage] == after[stage] for stage in untouched.split())
    assert before[first] != after[first]


@pytest.mark.parametrize(
    ("change", "kept"),
    [
        ({}, False),
        ({"maps": {"use": []}}, False),
        ({"maps": {"use": ["final"]}}, True),
        ({"examples": {"hide_memorised": False}}, True),
        ({"baseline": {"folder": "models", "keep_maps": True}}, True),
    ],
)
def test_a_given_baseline_s_scan_keeps_maps_only_for_a_run_that_wants_them(
    project, monkeypatch, change, kept
):
    monkeypatch.chdir(project.folder)
    plan = Plan(Run(**SHAPES_RUN | {"maps": {}} | change))
    assert bool(plan.planner.specs[plan.record.targets["scan"][0].parent].settings["maps"]) == kept


def test_two_runs_use_one_scan_and_prune_keeps_what_they_use(project):
    project.configure({"runs": {"other": {"extends": "plain", "selection": {"features": 9}}}})
    assert project.run("results/other/selection-1.stage", "results/other/scan.stage") == {
        "selection": 2,
        "stage": 2,
    }
    assert len(list(project.folder.glob("results/cache/scan/*"))) == 1
    selection = project / json.loads((project / "results/other/selection-1.stage").read_text())[0]
    project.run("prune")
    assert selection.exists()
    project.configure()
    shutil.rmtree(project / "results/other")
    project.run("prune")
    assert not selection.exists()
    assert set(project.run(FINAL)) <= DELIVERY


def test_prune_keeps_the_cache_of_results_whose_settings_it_was_not_given(project):
    """As when the run was made with a `--configfile`, and has been looked at without it since."""
    files = set(project.folder.glob("results/cache/*/*/*.h5"))
    project.configure(scan={"floor": -0.9})
    assert "scan" in project.run("-n", FINAL)
    project.run("prune")
    assert files == set(project.folder.glob("results/cache/*/*/*.h5"))


def test_a_dry_run_leaves_no_folder_for_an_iteration_that_may_never_run(fresh):
    fresh.configure(evolution={"max_iterations": 20})
    jobs = fresh.run("-n", FINAL)
    folders = Counter(file.parents[1].name for file in fresh.folder.glob("results/cache/*/*/settings.json"))
    assert folders["fusion"] == 1
    assert set(folders) <= set(jobs)
    assert not (fresh / "results/shapes").exists()


@pytest.mark.parametrize("name", ["detector.h5", "report.html"])
def test_a_deleted_result_is_made_again(project, name):
    (project / "results/shapes" / name).unlink()
    assert set(project.run(FINAL)) == DELIVERY
    assert (project / "results/shapes" / name).exists()


def test_lowering_xi_adds_an_iteration_and_raising_it_only_decides_again(project):
    """A final rule that walked the checkpoints itself would silently keep its old result."""
    project.configure(evolution={"xi": -100})
    assert project.run(FINAL)["fusion"] == 2
    assert "of 3" in (project / FINAL).read_text()
    project.configure(evolution={"xi": 200})
    assert set(project.run(FINAL)) == DELIVERY | {"decision"}
    assert "of 2" in (project / FINAL).read_text()
    assert "iteration-3" not in set(project.table("shapes/ap.csv")["stage"])


def test_a_test_label_changes_the_score_alone(project, finished):
    for path in sorted(project.folder.glob("shapes/Annotations/*"))[3::8]:
        path.write_text(path.read_text().replace("disc", "Box é"))
    assert set(project.run(FINAL)) == DELIVERY
    assert (project / FINAL).read_text() != (finished / FINAL).read_text()


def test_a_training_label_reruns_learning_but_no_scan(project):
    path = next(
        path
        for path in sorted(project.folder.glob("shapes/Annotations/*"))[::4]
        if "disc" in path.read_text()
    )
    edit(path, "disc", "Box é")
    jobs = project.run("-n", FINAL)
    assert {"calibration", "selection", "decision"} <= set(jobs)
    assert not {"scan", "descriptors", "fisher"} & set(jobs)
