"""`mocodet evaluate` on what other detectors write."""

import json
from pathlib import Path

import pandas as pd
import pytest
from data.exports import edit, photo, write, write_coco
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from mocodet.cli import main
from mocodet.data.detections import COLUMNS, read_written
from mocodet.data.exports import write_found
from mocodet.data.read import read_dataset

ROW, BBOX = "0.5 0.5 0.25 0.5", [30, 15, 20, 30]
ONLY_NUT = {"bolt": None, "nut": 100, "washer": None}


@pytest.fixture(autouse=True)
def parts(tmp_path, monkeypatch):
    """A nut in the test image 007, a bolt in the val image v, and a washer in the training image t."""
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "set/classes.txt", "bolt\nnut\nwasher")
    for index, image in enumerate(["val/v", "test/007", "train/t"]):
        write(photo(tmp_path / f"set/{image}.jpg").with_suffix(".txt"), f"{index} {ROW}")


@pytest.fixture
def evaluate(capsys):
    """The JSON, or else the error message."""

    def run(*arguments, dataset="set"):
        status = main(["evaluate", dataset, *map(str, arguments), "--json"])
        output = capsys.readouterr()
        return output.err if status else json.loads(output.out)

    return run


@pytest.fixture
def results(tmp_path):
    def save(image, *categories, **more):
        rows = [{"image_id": image, **more, "category_id": n, "bbox": BBOX, "score": 0.8} for n in categories]
        return write(tmp_path / "predictions.json", json.dumps(rows))

    return save


@pytest.mark.parametrize(
    ("categories", "more", "options"),
    [
        ([0, 1], {}, []),
        ([2, 3], {}, []),
        ([2], {"file_name": "007.jpg"}, []),
        ([0, 1], {"file_name": "007.jpg"}, []),
        ([1], {}, ["--first-class-id", "0"]),
        ([2], {}, ["--first-class-id", "1"]),
    ],
)
def test_classes_count_from_0_or_from_1(evaluate, results, categories, more, options):
    assert evaluate(results(7, *categories, **more), *options)["per_label"] == ONLY_NUT


def test_ids_that_could_count_either_way_are_refused(evaluate, results):
    assert "give --first-class-id 0 or --first-class-id 1" in evaluate(results(7, 1, 2))
    assert "no class has the number 0" in evaluate(results(7, 0), "--first-class-id", "1")


def test_our_own_results_need_no_option(tmp_path, evaluate):
    found = pd.DataFrame([["007", "nut", 0.8, 30, 15, 50, 45]], columns=COLUMNS)
    write_found(found, tmp_path / "ours.json", ["nut"], read_dataset("set"))
    assert evaluate("ours.json")["per_label"] == ONLY_NUT


def test_a_whole_coco_file_has_its_own_ids(tmp_path, evaluate):
    content = {
        "images": [{"id": 0, "file_name": "007.jpg"}],
        "categories": [{"id": 0, "name": "nut"}],
        "annotations": [{"image_id": 0, "category_id": 0, "bbox": BBOX, "score": 0.8}],
    }
    assert evaluate(write(tmp_path / "d.json", json.dumps(content)))["per_label"] == ONLY_NUT


def test_no_score_is_given_over_none_of_the_rows(tmp_path, evaluate, results):
    score = evaluate(results("v", 0))
    assert (score["split"], score["mean"]) == ("val", 100)
    assert "give --split val" in evaluate(results("v", 0), "--split", "test")
    assert "give --split train" in evaluate(results("t", 0))
    assert "has a label to score (nut)" in evaluate(results(7, 0), "--classes", "nut")
    assert "has a label to score" in evaluate(
        results(7, 0), "--label-map", write(tmp_path / "map.csv", "5,nut")
    )


def test_results_of_val_are_not_scored_on_test_images_with_the_same_ids(tmp_path, evaluate):
    write_coco(tmp_path / "coco")
    file = write(
        tmp_path / "d.json", '[{"image_id": 0, "category_id": 2, "bbox": [5, 6, 20, 30], "score": 1}]'
    )
    assert "give --split val or --split test" in evaluate(file, dataset="coco")
    assert evaluate(file, "--split", "val", dataset="coco")["mean"] == 100


@pytest.mark.parametrize("given", ["run", "run/labels", "run/labels/007.txt"])
@pytest.mark.parametrize(
    "row",
    [
        f"1 {ROW} 0.8",
        f"1 {ROW} 0.8 12",
        "\ufeffnut 0,8 30 15 50 45\r\n",
        "1 0.8 30 15 50 45",
        f"1 0.98 {ROW}",
    ],
)
def test_a_file_for_each_image(tmp_path, evaluate, given, row):
    write(tmp_path / "run/labels/007.txt", row)
    write(tmp_path / "run/labels/classes.txt", "bolt\nnut\nwasher")
    assert evaluate(given, "--protocol", "coco")["per_label"] == ONLY_NUT


def test_a_score_may_come_first_though_some_boxes_overshoot(tmp_path, evaluate):
    write(tmp_path / "run/007.txt", f"nut 0.98 {ROW}\nnut 0.9 0.9 0.9 0.3 0.3")
    assert evaluate("run")["per_label"] == ONLY_NUT


@pytest.mark.parametrize(
    ("name", "row", "cause"),
    [
        ("007", f"1 {ROW}", "save_conf=True"),
        ("007", "nut 0.8 30 15 20 30", "negative width or height; give its corners"),
        ("007", f"1 {ROW} {ROW} 0.8", "found 9 numbers"),
        ("other", f"1 {ROW} 0.8", "no image of the data set has the name 'other'"),
    ],
)
def test_unclear_files_for_each_image_are_refused(tmp_path, evaluate, name, row, cause):
    assert cause in evaluate(write(tmp_path / f"run/{name}.txt", row).parent)


@pytest.fixture
def roboflow(tmp_path):
    """With a parent category of its class's name, an id that is text, a box that overshoots and a speck."""
    boxes = [[50, 10, 50, 30], [70, 45, 40, 10], [5, 5, 1, 1]]
    content = {
        "info": {},
        "images": [{"id": "10", "file_name": photo(tmp_path / "coco/test/a.jpg").name}],
        "categories": [
            {"id": 0, "name": "nut", "supercategory": "none"},
            {"id": 1, "name": "nut", "supercategory": "nut"},
        ],
        "annotations": [
            {"id": n, "image_id": "10", "category_id": 1, "bbox": box, "area": box[2] * box[3], "iscrowd": 0}
            for n, box in enumerate(boxes, 1)
        ],
    }
    return write(tmp_path / "coco/test/_annotations.coco.json", json.dumps(content))


@pytest.mark.parametrize("parent", ['"none"', '""'])
@pytest.mark.parametrize(("count", "expected"), [(1, 34 / 1.01), (3, 100)])
def test_pycocotools_accepts_our_results_and_agrees(
    tmp_path, evaluate, roboflow, capsys, parent, count, expected
):
    edit(roboflow, '"none"', parent)
    corners = [(50, 10, 100, 40), (70, 45, 110, 55), (5, 5, 6, 6)][:count]
    found = pd.DataFrame([["a", "nut", 0.8, *own] for own in corners], columns=COLUMNS)
    write_found(found, tmp_path / "ours.json", ["nut"], read_dataset("coco"))
    truth = COCO(roboflow)
    theirs = COCOeval(truth, truth.loadRes("ours.json"), "bbox")
    for step in (theirs.evaluate, theirs.accumulate, theirs.summarize):
        step()
    capsys.readouterr()
    assert 100 * theirs.stats[0] == pytest.approx(expected)
    assert evaluate("ours.json", "--protocol", "coco", dataset="coco")["mean"] == pytest.approx(expected)


def test_the_voc_protocols_take_a_box_that_overshoots_as_it_is(tmp_path, evaluate, roboflow):
    file = write(tmp_path / "d.csv", f"{','.join(COLUMNS)}\na,nut,0.8,62,10,112,40")
    assert evaluate(file, dataset="coco")["mean"] == 100


def test_results_that_are_written_again_keep_their_ids(tmp_path, results):
    rows = read_written(results("10", 2, file_name="10.jpg"), lambda name: False, ())
    write_found(rows, tmp_path / "again.json", [])
    assert json.loads((tmp_path / "again.json").read_text()) == json.loads(
        results("10", 2, file_name="10.jpg").read_text()
    )


@pytest.mark.parametrize(("fractions", "column"), [(True, "with"), (False, "without")])
def test_rescore_applies_to_a_file_for_each_image(tmp_path, fractions, column):
    stored = Path(__file__).parents[1] / "formats"
    expected = pd.read_csv(stored / "rescorer-1.csv")
    (image,) = set(expected["image"])
    width, height = Image.open(stored / f"{image}.png").size
    rows = [
        f"{label} {(x1 + x2) / 2 / width} {(y1 + y2) / 2 / height} "
        f"{(x2 - x1) / width} {(y2 - y1) / height} {score}"
        if fractions
        else f"{label} {score} {x1} {y1} {x2} {y2}"
        for label, score, x1, y1, x2, y2 in expected[COLUMNS[1:]].itertuples(index=False)
    ]
    write(tmp_path / f"run/{image}.txt", "\n".join(rows))
    options = [f"--images={stored}"] if fractions else []
    assert main(["rescore", "apply", str(stored / "rescorer-1.h5"), "run", "--out=out.csv", *options]) == 0
    assert list(pd.read_csv("out.csv")["score"]) == pytest.approx(list(expected[column]), abs=0.01)
