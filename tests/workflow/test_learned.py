"""One run with both the cascade and learned features, from a small random network that can see colour."""

import json

import numpy as np
import pytest
from backbone import tiny
from synthetic import write_shape_models, write_shapes
from workflow.project import FINAL, SHAPES_RUN, Project, assert_detect_agrees

from mocodet.cli import main
from mocodet.features.backbone.weights import Weights
from mocodet.workflow.config import Run
from mocodet.workflow.planning.plan import Plan

LEARNED = {"enabled": True, "backbone": "net", "megapixels": 0.05, "channels": 8}
CHANGES = {
    "scan": {"fast": True},
    "maps": {"evolve_parts": False},
    "evolution": {"min_iterations": 1, "max_iterations": 1},
    "descriptors": ["geometry"],
}


@pytest.fixture(scope="module")
def learned(backbone_extra, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("learned"))
    write_shapes(project / "shapes")
    write_shape_models(project / "models")
    tiny.write_network(project / "net", tiny.resnet_weights(np.random.default_rng(0), width=8))
    project.configure(learned=LEARNED, **CHANGES)
    assert "fisher" not in project.run(FINAL)
    return project


def test_the_features_tell_what_the_baseline_cannot_and_detect_agrees(learned):
    means = learned.table("shapes/ap.csv").groupby("stage")["ap"].mean()
    assert means["appearance"] > means["baseline"] + 15
    assert_detect_agrees(learned, "shapes", sorted(learned.folder.glob("shapes/JPEGImages/*"))[3::4])


def test_the_detector_names_its_weights(learned, capsys):
    assert main(["info", str(learned / "results/shapes/detector.h5"), "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert facts["scan"] == "fast"
    assert facts["backbone"]["sha256"] == Weights.find(str(learned / "net")).sha256


def test_other_weights_in_the_same_folder_are_run_anew_on_the_same_scan(learned, tmp_path, monkeypatch):
    monkeypatch.chdir(learned.copy(tmp_path / "copy").folder)
    run = Run(**SHAPES_RUN | CHANGES, learned=LEARNED)
    before = Plan(run).record.targets
    tiny.write_network(tmp_path / "copy/net", tiny.resnet_weights(np.random.default_rng(1), width=8))
    assert Plan(run).record.targets["embedding"] != before["embedding"]
    assert Plan(Run(**SHAPES_RUN | CHANGES)).record.targets["scan"] == before["scan"]
