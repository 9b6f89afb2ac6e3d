"""`train --learned` with a small random backbone, and all that follows from its detector."""

import json
import re
import shutil
import subprocess
import sys
from contextlib import chdir
from dataclasses import replace

import numpy as np
import pytest
from backbone import tiny
from data.exports import write
from synthetic import write_shapes
from workflow.project import Project, assert_detect_agrees

import mocodet
from mocodet.chain import Chain
from mocodet.cli import main
from mocodet.core.boxes import CORNERS, iou
from mocodet.data.images import load_image
from mocodet.features.working_size import WorkingSize
from mocodet.jobs.spec import Spec
from mocodet.workflow.config import load_config
from mocodet.workflow.planning.inputs import forget_data
from mocodet.workflow.planning.plan import Plan

SETTINGS = """
runs:
  shapes:
    folds: 2
    working_size: {megapixels: 0.028}
    dense: {views: 2, steps: 200, width: 24, channels: 16}
    evolution: {max_iterations: 1}
    drop_unhelpful: false
    topic_context: {enabled: false}
"""


@pytest.fixture(scope="module")
def dense(learned_extra, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("dense"))
    write_shapes(project / "shapes")
    tiny.write_network(project / "net", tiny.dinov2_weights(np.random.default_rng(0)))
    write(project / "results/shapes/config.yaml", SETTINGS)
    with chdir(project.folder):
        assert main(["train", "shapes", "--backbone=net"]) == 0
    return project


@pytest.fixture
def model(dense):
    return dense / "results/shapes/detector.h5"


@pytest.fixture
def images(dense):
    return sorted(dense.folder.glob("shapes/JPEGImages/*"))[3::4]


def test_it_finds_the_shapes_and_evolves_and_detect_agrees(dense, images):
    means = dense.table("shapes/ap.csv").groupby("stage")["ap"].mean()
    assert min(means["baseline"], means["iteration-1"]) > 85
    labelled = [
        own for own in images if b"<object>" in (dense / f"shapes/Annotations/{own.stem}.xml").read_bytes()
    ]
    assert_detect_agrees(dense, "shapes", labelled)


def test_a_training_image_is_scanned_by_the_head_that_never_saw_it(dense, model):
    (folder,) = dense.folder.glob("results/cache/dense_scan/*")
    assert sorted(Spec.read(folder).settings["folds"].values()) == [0, 1]
    baseline = type(Chain.open(model).baseline)
    shares = [baseline.from_files([model], ["disc"], fold).shares.tolist() for fold in (0, 1, -1)]
    assert shares == [[1, 0], [0, 1], [0.5, 0.5]]


def test_the_file_alone_detects_without_pytorch_or_the_backbone_s_folder(
    dense, model, images, tmp_path, capsys
):
    shutil.copy(model, tmp_path)
    program = f"""
import sys
sys.modules.update(torch=None, onnxscript=None)
import mocodet, safetensors.numpy
safetensors.numpy.load_file = None
print(len(mocodet.load("detector.h5").detect({str(images[0])!r})))
"""
    count = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert int(count) == len(mocodet.load(model).detect(images[0])) > 0
    assert b"network.py" not in model.read_bytes()
    assert main(["info", str(model)]) == 0
    assert "Holds the weights of" in capsys.readouterr().out


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (900, 3), (2000, 2000)])
def test_an_empty_image_of_any_shape_has_no_likely_box(model, shape):
    detector, image = mocodet.load(model), np.full((*shape, 3), 40, np.uint8)
    assert detector.detect(image, threshold=0.8).empty
    assert len(detector.response_maps(image)["disc"].levels) == 3


def test_the_fast_detector_sees_fewer_cells_and_finds_much_the_same(model, images):
    detector = mocodet.load(model)
    exact, fast = (own.response_maps(images[0])["disc"].levels[0].size for own in (detector, detector.fast()))
    assert fast < 0.6 * exact
    exact, fast = (len(own.detect(images, "best", cores=1)) for own in (detector, detector.fast()))
    assert fast == pytest.approx(exact, rel=0.3)


def test_the_exported_file_is_scored_beside_the_detector(dense, model, tmp_path, capsys):
    assert main(["export", f"--model={model}", f"--out={tmp_path}/shapes.onnx"]) == 0
    (figure,) = re.findall(r"shapes.onnx +([\d.]+) ", capsys.readouterr().out)
    means = dense.table("shapes/ap.csv").groupby("stage")["ap"].mean()
    assert float(figure) == pytest.approx(means["baseline"], abs=1)
    assert main(["export", f"--model={model}", f"--out={model}"]) == 2


@pytest.mark.parametrize("across", [1, 5])
def test_the_exported_file_gives_the_baseline_s_boxes(model, images, across):
    """Five by five images are more than the backbone sees at once."""
    import onnx
    import onnxruntime

    chain = replace(Chain.open(model), stages=(), working=WorkingSize(1.5))
    image = np.vstack([np.hstack([load_image(own) for own in images[k : k + across]]) for k in range(across)])
    onnx.checker.check_model(content := chain.baseline.exported(chain.working))
    session = onnxruntime.InferenceSession(content)
    boxes, scores, labels = session.run(None, {"image": image})
    names = np.array(json.loads(session.get_modelmeta().custom_metadata_map["labels"]))[labels]
    assert (np.diff(scores) <= 0).all()
    likely = mocodet.detector.as_frame(chain.detect(image, -0.5), [""])
    assert len(likely) >= across
    for row in likely.itertuples():
        overlaps = iou(boxes, np.array([getattr(row, corner) for corner in CORNERS])) * (names == row.label)
        assert overlaps.max() > 0.9
        assert scores[overlaps.argmax()] == pytest.approx(1 / (1 + np.exp(-row.score)), abs=0.02)


def test_the_backbone_runs_only_on_images_that_were_added(dense, tmp_path, monkeypatch):
    project = dense.copy(tmp_path / "copy")
    monkeypatch.chdir(project.folder)
    write_shapes(project / "more", 75)
    config = project / "results/shapes/config.yaml"
    config.write_text(config.read_text().replace(str(dense / "shapes"), str(project / "more")))
    forget_data()
    logs = [file.with_suffix(".log") for file in Plan(load_config({}).run("shapes")).record.targets["views"]]
    (project / "test.yaml").write_text("seed: 0")
    project.run("results/shapes/views.stage")
    counts = [re.findall(r"ran on (\d+) of (\d+)", log.read_text())[0] for log in logs]
    assert np.array(counts, int).sum(axis=0).tolist() == [3 * 2, 57 * 2 + 18]
