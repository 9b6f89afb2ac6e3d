"""What `detect` writes can be opened by others, costs no file, and is not taken for input later."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from data.exports import BOXES, SPLITS, boxes_of, photo, splits_of, write, write_coco, write_yolo
from PIL import Image
from pycocotools.coco import COCO
from synthetic import random_model

import mocodet
from mocodet.baselines.dpm.baseline import Dpm
from mocodet.chain import Chain
from mocodet.cli import main
from mocodet.core.boxes import CORNERS
from mocodet.data import EXPORT_FORMATS
from mocodet.data.prelabels import write_prelabels
from mocodet.data.read import read_dataset
from mocodet.data.search import find_images

LABELS = ["no", "<a & b>: 灯"]
HEADER = "image,label,score,xmin,ymin,xmax,ymax\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Chain(Dpm((replace(random_model(np.random.default_rng(0), [(4, 4)]), label="cat"),))).save("m.h5")
    for name in "ab":
        photo(tmp_path / f"p/{name}.jpg")


def detect(*arguments):
    return main(["detect", "--model=m.h5", "--cores=1", "--threshold=-9", *arguments])


def contents(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


@pytest.mark.parametrize("format", EXPORT_FORMATS)
def test_an_export_is_read_back_with_its_boxes_sizes_and_backgrounds(tmp_path, format):
    rows = [[LABELS[0], -3, 0, 30.123, 20], [LABELS[1], 40.5, 10.25, 59, 70]]
    found = pd.DataFrame(rows, columns=["label", *CORNERS])
    Image.new("RGB", (80, 60)).save("p/classes.gif")
    images = [
        ("x/0.jpg", photo(tmp_path / "x/0.jpg", orientation=6), found),
        ("x/0.png", photo(tmp_path / "x/0.png"), found[:1]),
        ("classes", Path("p/classes.gif"), found[:0]),
    ]
    assert write_prelabels(images, [*LABELS, "unused"], format, Path("out")) == 3
    dataset = read_dataset("out")
    assert (dataset.format, [note for note in dataset.notes if "skipped" in note]) == (format, [])
    first, second = (LABELS[0], 0, 0, 30.12, 20), (LABELS[1], 40.5, 10.25, 59, 70)
    assert boxes_of(dataset) == [("x_0", *second), ("x_0", *first), ("x_0_2", *first)]
    assert dataset.images[["image", "width"]].to_numpy().tolist() == [
        ["classes_2", 80],
        ["x_0", 60],
        ["x_0_2", 80],
    ]
    if format == "coco":
        theirs = COCO("out/annotations/instances_default.json")
        assert [own["bbox"] for own in theirs.imgToAnns[1]] == [[0, 0, 30.12, 20], [40.5, 10.25, 18.5, 59.75]]


def test_the_command_exports_what_is_above_the_threshold():
    everything = mocodet.load("m.h5").detect("p/a.jpg", -9)
    threshold = everything["score"][0] - 1e-4
    assert len(everything) > 1
    assert detect("p/a.jpg", "--as=yolo", "--out=out.v2", f"--threshold={threshold}") == 0
    boxes = read_dataset("out.v2").boxes[CORNERS]
    np.testing.assert_allclose(boxes, everything[CORNERS][:1].to_numpy().clip(0, [80, 60] * 2), atol=0.006)


def test_an_export_replaces_an_earlier_one_but_never_corrections(capsys):
    assert detect("p", "--as=voc", "--out=out") == detect("p/a.jpg", "--as=yolo", "--out=out") == 0
    assert (read_dataset("out").format, len(read_dataset("out").images)) == ("yolo", 1)
    write(Path("out/labels/a.txt"), "0 0.5 0.5 0.2 0.2")
    before = contents(".")
    for out, cause in {
        "out": "labels/a.txt has been changed",
        "p": "holds the images",
        "m.h5": "is a file",
    }.items():
        assert detect("p", "--as=yolo", f"--out={out}") == 2
        assert cause in capsys.readouterr().err
    assert contents(".") == before


def test_an_export_does_not_go_into_the_data_set(capsys):
    assert detect(f"--dataset={write_yolo(Path('set'))}", "--as=yolo", "--out=set/new") == 2
    assert "would add unchecked boxes" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("out", "file", "text"),
    [
        ("coco/test/_annotations.coco.json", "coco/test/_annotations.coco.json", None),
        (
            "theirs.json",
            "theirs.json",
            '[{"image_id": 1, "category_id": 1, "bbox": [1, 1, 9, 9], "score": 0.5}]',
        ),
        ("labels.csv", "labels.csv", "image,label,xmin,ymin,xmax,ymax\na,cat,1,1,9,9\n"),
        ("theirs.csv", "theirs.csv", f"{HEADER}a,cat,0.5,1,1,9,9\n"),
        ("truth.csv", "truth.csv", HEADER + "a,cat,1.0,1.0,1.0,9.0,9.0\n" * 2),
        ("devkit", "devkit/comp3_det_test_cat.txt", "a 0.500 1.0 1.0 9.0 9.0\n"),
    ],
)
def test_out_replaces_no_file_but_an_earlier_output(capsys, out, file, text):
    write(Path(file), text) if text else write_coco(Path("coco"))
    before = contents(".")
    assert detect("p", f"--out={out}") == 2
    assert f"would replace {file}" in capsys.readouterr().err
    assert contents(".") == before


@pytest.mark.parametrize("out", ["a.csv", "a.json", "devkit"])
def test_an_earlier_output_is_replaced(out):
    assert detect("p", f"--out={out}") == 0
    before = contents(".")
    assert detect("p/a.jpg", f"--out={out}") == 0
    assert contents(".") != before


def test_rescore_fit_does_not_replace_a_detector(capsys):
    assert main(["rescore", "fit", "set", "found.csv", "--out=m.h5"]) == 2
    assert "would replace a file" in capsys.readouterr().err


def test_drawings_and_exports_among_the_images_are_not_searched_later():
    assert detect("p", "--draw=p/found") == detect("p", "--draw=p") == 0
    assert detect("p", "--as=labelme", "--out=p/new") == 0
    assert find_images([Path("p")]) == ([Path("p/a.jpg"), Path("p/b.jpg")], [])
    assert len(find_images([Path("p/new")])[0]) == 2


@pytest.mark.parametrize("place", ["set/train/images", "set/backgrounds"])
def test_drawings_in_a_data_set_are_no_negatives(place):
    write_yolo(Path("set"))
    assert main(["check", "set", f"--draw={place}"]) == detect("p", f"--draw={place}") == 0
    dataset = read_dataset("set")
    assert (boxes_of(dataset), splits_of(dataset), dataset.notes) == (BOXES, SPLITS, ())


def test_check_takes_a_data_set_and_its_pre_labels(capsys):
    shutil.copy(write_yolo(Path("set")) / "test/images/000004.jpg", "p/leak.jpg")
    assert (
        detect("p", "--as=coco", "--out=new") == main(["check", "set", "new", "--json", "--draw=drawn"]) == 0
    )
    summary = json.loads(capsys.readouterr().out)
    assert {name: own["images"] for name, own in summary["splits"].items()} == {
        "train": 4,
        "val": 1,
        "test": 1,
    }
    assert (summary["format"], len(contents("drawn"))) == ("yolo+coco", 6)
