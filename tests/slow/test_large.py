"""Crowds and large photographs at their full size."""

import subprocess
import sys
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
from balloons import hits, sky, spread, write_skies
from PIL import Image
from workflow.project import Project, assert_detect_agrees

import mocodet
from mocodet.cli import main
from mocodet.core.boxes import CORNERS, iou

pytestmark = pytest.mark.slow

# A process of its own reads its peak from Linux; `getrusage` would include that of its parent.
DETECT = """
import mocodet, pathlib, sys
mocodet.load(sys.argv[1]).detect(sys.argv[2]).to_csv(sys.argv[3])
print(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
"""


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("demo")):
        assert main(["demo", "--cores", "1"]) == 0
    return folder / "results/demo/detector.h5"


def assert_found(found, boxes):
    """Nearly all, with a probability above a half; none twice, and little else."""
    balloons = found[found["label"] == "balloon"]
    confident = balloons[balloons["score"] > 0.5]
    assert (hits(confident, boxes) > 0).mean() >= 0.95
    assert len(confident) <= 1.1 * len(boxes)
    assert hits(balloons[balloons["score"] > 0.01], boxes).max() == 1


def test_a_thousand_balloons(model):
    boxes = spread((2400, 1500), 40, 25)
    assert_found(mocodet.load(model).detect(sky((2400, 1500), boxes)), boxes)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_25_balloons_in_24_megapixels_and_under_2_gb(model, tmp_path):
    boxes = spread((6000, 4000), 5, 5)
    Image.fromarray(sky((6000, 4000), boxes)).save(tmp_path / "sky.jpg", quality=90)
    files = model, tmp_path / "sky.jpg", tmp_path / "found.csv"
    kilobytes = int(subprocess.check_output([sys.executable, "-c", DETECT, *files]))
    assert_found(pd.read_csv(files[2]), boxes)
    assert 1024 * kilobytes < 2e9


def test_training_on_24_pixels_in_12_megapixels(tmp_path):
    project, layouts = Project(tmp_path), [spread((4000, 3000), 4, 3, 24, seed) for seed in range(5)]
    write_skies(project / "skies", (4000, 3000), layouts)
    with chdir(tmp_path):
        assert main(["train", "skies", "--cores", "1"]) == 0
    split = project.table("skies/split.csv")
    assert split["image"].tolist() == list("01234")
    (name,) = split["image"][split["split"] == "test"]
    assert_found(project.table("skies/detections.csv"), layouts[int(name)])
    assert project.table("skies/ap.csv").set_index("stage")["ap"]["final"] > 90
    assert_detect_agrees(project, "skies", [project / f"skies/{name}.jpg"])


def test_release_5_finds_in_17_megapixels_what_it_finds_in_a_piece(shared_data):
    detector = mocodet.load(shared_data / "release5/models/car_final.mat").fast()
    photographs = (Image.open(path) for path in sorted(shared_data.glob("voc07-mini/JPEGImages/*")))
    photograph = next(own for own in photographs if len(detector.detect(own, 0.5)))
    large = Image.new("RGB", (4800, 3600), "grey")
    for corner in (corners := [(0, 0), (880, 830), (4200, 3000)]):
        large.paste(photograph, corner)
    expected = detector.detect(photograph, 0.5)[CORNERS].to_numpy()[0] + np.tile(corners, 2)
    found = detector.detect(large, -0.3)[CORNERS].to_numpy()
    assert (iou(expected[:, None], found) > 0.5).sum(axis=1).tolist() == [1, 1, 1]
