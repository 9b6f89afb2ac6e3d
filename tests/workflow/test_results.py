import json
import re

import numpy as np
import pytest
from data.exports import edit
from synthetic import SHAPES
from workflow.project import FINAL, Project, assert_detect_agrees

import mocodet
from mocodet.cli import main
from mocodet.cli.train import print_results
from mocodet.core.boxes import CORNERS
from mocodet.evolve.store import Store
from mocodet.jobs.steps import load_step
from mocodet.learners.linear import sigmoid
from mocodet.workflow.stores import read_codes


def test_a_run_leaves_its_files(finished, capsys):
    lines = (finished / FINAL).read_text().splitlines()
    aps, detections = finished.table("shapes/ap.csv"), finished.table("shapes/detections.csv")
    means = aps.groupby("stage", sort=False)["ap"].mean()
    stages = (
        "baseline candidates appearance iteration-1 iteration-2 refinement class-context topic-context final"
    )
    assert list(means.index) == stages.split()
    assert set(aps["label"]) == set(SHAPES)
    assert means["final"] > means["baseline"] + 10
    assert lines[0] == f"mAP {means['final']:.2f}"
    assert detections["score"].between(0, 1).all()
    assert (
        main(
            ["evaluate", str(finished / "shapes"), str(finished / "results/shapes/detections.csv"), "--json"]
        )
        == 0
    )
    assert json.loads(capsys.readouterr().out)["mean"] == pytest.approx(means["final"], abs=0.01)


def test_train_ends_with_the_table_that_evaluate_gives_for_its_detector(finished, capsys):
    folder = finished / "results/shapes"
    print_results(finished / FINAL)
    headline, table, _ = capsys.readouterr().out.strip().split("\n\n")
    assert (finished / FINAL).read_text().startswith(headline)
    options = [f"--model={folder}/detector.h5", "--protocol=voc12"]
    assert main(["evaluate", str(finished / "shapes"), str(folder / "detections.csv"), *options]) == 0
    assert f"\n\n{table}\n\n" in capsys.readouterr().out
    rows = finished.table("shapes/by_class.csv").set_index("label")
    assert rows["threshold"].dropna().to_dict() == mocodet.load(folder / "detector.h5").thresholds
    assert rows.loc["(all)", "f1"] > 80


def test_detect_gives_the_workflow_s_boxes(finished):
    assert_detect_agrees(finished, "shapes", sorted(finished.folder.glob("shapes/JPEGImages/*"))[3::4])


def test_detect_agrees_through_two_iterations_whichever_were_kept(project, monkeypatch):
    project.configure(
        class_context={"enabled": False}, topic_context={"enabled": False}, refinement={"enabled": False}
    )
    project.run("results/shapes/detector-2.stage", "results/shapes/probability-2.stage")
    monkeypatch.chdir(project.folder)
    (model,), (step,) = (
        json.loads((project / f"results/shapes/{name}.stage").read_text())
        for name in ("detector-2", "probability-2")
    )
    expected = load_step(step).detections["disc"]
    found = mocodet.load(model).detect("shapes/JPEGImages/071.jpg").query("label == 'disc'")
    np.testing.assert_allclose(found["score"], sigmoid(expected.score[expected.image == 71]), rtol=1e-9)
    assert len(found)


@pytest.mark.parametrize("shape", [(1, 1), (96, 128), (5, 300, 3)])
def test_a_blank_image_has_no_detections(finished, shape):
    found = mocodet.load(finished / "results/shapes/detector.h5").detect(np.zeros(shape, np.uint8))
    assert list(found) == ["image", "label", "score", *CORNERS]
    assert found.empty


def test_useless_stages_are_dropped_down_to_the_plain_candidates(project):
    """Under such penalties, appearance and class context learn a constant, which changes no ranking."""
    useless = {"appearance": {"box_l2": 1e30, "scene_l2": 1e30}, "class_context": {"l2": 1e30}}
    off = {stage: {"enabled": False} for stage in ("refinement", "topic_context")}
    project.configure(
        drop_unhelpful=True, evolution={"min_iterations": 0, "max_iterations": 0}, **useless, **off
    )
    project.run(FINAL)
    (chain,) = mocodet.load(project / "results/shapes/detector.h5").chains
    assert chain.stage_names == ["calibration", "description", "suppression", "probability"]
    assert re.search(r"^appearance .* not kept$", (project / FINAL).read_text(), re.MULTILINE)
    assert set(project.table("shapes/ap.csv")["stage"]) == {"baseline", "candidates", "appearance", "final"}
    assert_detect_agrees(project, "shapes", sorted(project.folder.glob("shapes/JPEGImages/*"))[3::16])
    assert not (project / "results/shapes/iteration-1").exists()  # of the earlier settings


def test_an_iteration_s_folder_leads_to_its_files(finished):
    folder = finished / "results/shapes/iteration-2"
    for stage in ("maps", "store", "part-store", "selection", "components", "fusion"):
        assert {"disc.h5", "disc.log", "settings.json"} <= {path.name for path in (folder / stage).iterdir()}
    mean = finished.table("shapes/ap.csv").query("stage == 'iteration-2'")["ap"].mean()
    assert re.search(rf"^mAP +{mean:.2f} ", (folder / "figures.txt").read_text(), re.MULTILINE)
    assert Store([read_codes(folder / "store/disc.h5", "final map")]).length > 72
    assert not (finished / "results/shapes/iteration-3").exists()
    assert len(list(finished.folder.glob("results/cache/fusion/*"))) == 2  # the third was only planned


def test_a_class_that_only_the_test_split_has_counts_as_it_does_in_evaluate(project, capsys):
    path = next(
        own for own in sorted(project.folder.glob("shapes/Annotations/*"))[3::4] if "disc" in own.read_text()
    )
    edit(path, "disc", "kite")
    project.run(FINAL)
    assert re.search(r"^kite +0.00$", text := (project / FINAL).read_text(), re.MULTILINE)
    kite = project.table("shapes/by_class.csv").set_index("label").loc["kite"]
    assert (kite["recall"], np.isnan(kite["threshold"])) == (0, True)
    assert "no training image has kite" in (project / "results/shapes/report.html").read_text()
    assert main(["evaluate", str(project / "shapes"), str(project / "results/shapes/detections.csv")]) == 0
    assert capsys.readouterr().out.startswith(text.splitlines()[0])


def test_tables(project):
    variants = {
        "before": {"stage": "baseline", "published": 50},
        "after": {"published_by_class": {"disc": 60}},
    }
    project.configure({"tables": {"mine": {"title": "$5 or $6", "run": "shapes", "variants": variants}}})
    assert set(project.run("results/tables/mine.csv")) == {"conclusion", "table"}
    table = project.table("tables/mine.csv").set_index(["variant", "label"])
    assert f"mAP {table.loc[('after', '(mean)'), 'ap']:.2f}" in (project / FINAL).read_text()
    assert table["published"].dropna().to_dict() == {("before", "(mean)"): 50, ("after", "disc"): 60}
    assert (project / "results/tables/mine.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_voc07_mini(shared_data, tmp_path):
    project = Project(tmp_path)
    folders = {
        "data": {"folder": str(shared_data / "voc07-mini")},
        "baseline": {"folder": str(shared_data / "release5/models")},
    }
    project.configure(folders)
    project.run("results/voc07-mini/final_map.txt")
    means = project.table("voc07-mini/ap.csv").groupby("stage")["ap"].mean()
    assert {"iteration-1", "iteration-2"} <= set(means.index)
    assert means["baseline"] > 45
    assert means["final"] > means["baseline"] + 2
    assert re.search(r"relabel round 1: [1-9]\d* of \d+ latent choices changed", project.output)
    assert re.search(r"bootstrap round 1: [1-9]\d* hard negatives added", project.output)
    names = project.table("voc07-mini/detections.csv")["image"].unique()[:5]
    assert_detect_agrees(
        project, "voc07-mini", [shared_data / f"voc07-mini/JPEGImages/{name}.jpg" for name in names]
    )
