import json
import shutil
from pathlib import Path

import pytest
from data.exports import LABELS, edit, photo, voc_xml, write, write_coco, write_voc, write_yolo

from mocodet.cli import main

HEADER = "image,label,score,xmin,ymin,xmax,ymax\n"
HALF = {"cat": 100, LABELS[1]: 0}
FORMATS = Path(__file__).parents[1] / "formats"


@pytest.fixture
def evaluate(tmp_path, capsys):
    """Score a file against tmp_path/set. Returns the JSON, or else the error message."""

    def run(detections, *options, dataset=tmp_path / "set"):
        status = main(["evaluate", str(dataset), str(detections), "--json", *options])
        output = capsys.readouterr()
        return output.err if status else json.loads(output.out)

    return run


@pytest.fixture
def rows(tmp_path):
    return lambda *lines: write(tmp_path / "d.csv", HEADER + "\n".join(lines))


def results(path, image, category):
    return write(
        path, json.dumps([{"image_id": image, "category_id": category, "score": 1, "bbox": [10, 10, 40, 30]}])
    )


@pytest.mark.parametrize("protocol", ["voc07", "voc12", "coco"])
@pytest.mark.parametrize("name", ["bccd", "bokchoy", "apples", "qrcodes"])
def test_real_truth_files_score_100(evaluate, shared_data, name, protocol):
    root = shared_data / "real-sets" / name
    score = evaluate(root.with_suffix(".truth.csv"), "--split", "all", "--protocol", protocol, dataset=root)
    assert (score["protocol"], score["mean"]) == (protocol, pytest.approx(100))


@pytest.mark.parametrize("image", ["000004", "4", "4.0", "000004.jpg", "C:\\set\\JPEGImages\\000004.jpg"])
def test_spellings_of_an_image(tmp_path, evaluate, rows, image):
    write_voc(tmp_path / "set")
    score = evaluate(rows(f"{image},cat,0.5,10,10,50,40", "000001,cat,0.9,40,40,50,50"))
    assert (score["mean"], score["per_label"]) == (50, HALF)
    assert score["notes"] == ["left out 1 detections of other splits"]


@pytest.mark.parametrize(
    ("export", "image", "category"), [(write_coco, 0, 1), (write_yolo, 4, 0), (write_voc, "000004", "cat")]
)
def test_coco_results_use_the_data_sets_ids(tmp_path, evaluate, export, image, category):
    export(tmp_path / "set")
    assert evaluate(results(tmp_path / "d.json", image, category))["per_label"] == HALF


def test_unclear_coco_ids_are_refused(tmp_path, evaluate):
    write_coco(tmp_path / "set")
    assert "one split at a time" in evaluate(results(tmp_path / "d.json", 0, 1), "--split", "all")
    assert "has the id '4'" in evaluate(results(tmp_path / "d.json", 4, 1))
    assert "category_id 9" in evaluate(results(tmp_path / "d.json", 0, 9))


def test_a_folder_of_devkit_files(tmp_path, evaluate):
    write_voc(tmp_path / "set")
    file = write(tmp_path / "out/comp3_det_test_cat.txt", "000004 0.5 11 11 50 40\n")
    assert evaluate(file.parent, "--protocol", "coco")["per_label"] == pytest.approx(HALF)
    shutil.copy(file, file.with_name("comp4_det_test_cat.txt"))
    assert "hold the same class" in evaluate(file.parent)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("nowhere,cat,1,1,1,9,9", "no image of the data set has the name 'nowhere'"),
        ("000004,dog,1,1,1,9,9", "the label 'dog' is unknown"),
        ("000004,cat,1,0.1,0.1,0.6,0.7", "give them in pixels"),
    ],
)
def test_mistakes_are_errors_and_not_zeros(tmp_path, evaluate, rows, row, cause):
    write_voc(tmp_path / "set")
    assert cause in evaluate(rows(row))


def test_colliding_stems_are_settled_by_path_or_split(tmp_path, evaluate, rows):
    for split in ("train", "valid"):
        write(photo(tmp_path / f"set/{split}/a.jpg").with_suffix(".xml"), voc_xml([("cat", 1, 1, 9, 9)]))
    score = evaluate(rows("a,cat,1,1,1,9,9"))
    assert (score["split"], score["mean"]) == ("val", 100)
    assert "give its path" in evaluate(rows("a,cat,1,1,1,9,9"), "--split", "all")
    assert "give --split train" in evaluate(rows("set/train/a.jpg,cat,1,1,1,9,9"))
    assert evaluate(rows("set/train/a.jpg,cat,1,1,1,9,9"), "--split", "train")["mean"] == 100


def test_a_label_without_boxes_is_undefined_and_not_in_the_mean(tmp_path, evaluate, rows):
    edit(write_voc(tmp_path / "set") / "Annotations/000004.xml", LABELS[1], "cat")
    score = evaluate(rows("000004,cat,1,10,10,50,40"), "--protocol", "voc12")
    assert (score["mean"], score["per_label"]) == (50, {"cat": 50, LABELS[1]: None})


def test_no_detections_score_zero(tmp_path, evaluate, rows):
    write_coco(tmp_path / "set")
    assert evaluate(rows())["mean"] == evaluate(write(tmp_path / "d.json", "[]"))["mean"] == 0


def test_the_report_leads_with_the_mean_and_the_protocol(tmp_path, rows, capsys):
    arguments = [str(write_voc(tmp_path / "set")), str(rows("000004,cat,1,10,10,50,40"))]
    assert main(["evaluate", *arguments, "--classes", "cat"]) == 0
    assert capsys.readouterr().out.startswith("mAP 100.00 (voc07")


@pytest.mark.parametrize(
    ("columns", "frames"), [("frame,time", ["0,0.0", "5,0.2"]), ("frame,time", ["5,0.2"]), ("Frame", "05")]
)
def test_a_video_is_not_taken_for_the_image_of_its_name(tmp_path, evaluate, capsys, columns, frames):
    dataset = str(write_voc(tmp_path / "set"))
    lines = [f"{HEADER.strip()},{columns}", *(f"000004,cat,1,10,10,50,40,{own}" for own in frames)]
    file, out = str(write(tmp_path / "d.csv", "\n".join(lines))), tmp_path / "out"
    assert "'000004' is a video" in evaluate(file)
    model = str(FORMATS / "rescorer-2.h5")
    for command in (
        ["fit", dataset, file, f"--out={out}.h5"],
        ["apply", model, file, f"--out={out}.csv"],
        ["apply", model, file, f"--out={out}.csv", f"--images={dataset}"],
    ):
        assert main(["rescore", *command]) == 2
        assert "'000004' is a video" in capsys.readouterr().err
    assert not list(tmp_path.glob("out.*"))


@pytest.mark.parametrize(("columns", "cells"), [("frame,time", ","), ("frame", "7")])
def test_images_may_have_a_column_of_frames(tmp_path, evaluate, columns, cells):
    write_voc(tmp_path / "set")
    file = write(tmp_path / "d.csv", f"{HEADER.strip()},{columns}\n000004,cat,1,10,10,50,40,{cells}")
    assert evaluate(file)["per_label"] == HALF


@pytest.fixture
def cats(tmp_path, rows):
    """A false detection, the right one, and another false one."""
    write_voc(tmp_path / "set")
    return rows("000004,cat,0.9,1,1,5,5", "000004,cat,0.6,10,10,50,40", "000004,cat,0.3,1,1,6,6")


@pytest.mark.parametrize(
    ("options", "origin", "expected"),
    [
        ([], "scored images", [0.59, 50, 100]),
        (["--threshold=0.6"], "given", [0.6, 0, 0]),
        (["--threshold=0"], "given", [0, pytest.approx(100 / 3), 100]),
        (["--threshold=1"], "given", [1, None, 0]),
    ],
)
def test_precision_and_recall_are_of_the_scores_above_a_threshold(evaluate, cats, options, origin, expected):
    score = evaluate(cats, *options)
    (row,) = (own for own in score["by_class"] if own["label"] == "cat")
    assert [row["threshold"], row["precision"], row["recall"]] == expected
    assert (score["thresholds_from"], row["map50"]) == (origin, 50)


def test_the_table_says_when_its_thresholds_were_picked_on_the_scored_images(tmp_path, cats, capsys):
    command = ["evaluate", str(tmp_path / "set"), str(cats), "--classes", "cat"]
    assert main(command) == 0
    text = " ".join(capsys.readouterr().out.split())
    assert "F1 mAP50 mAP50-95 voc07 AP cat 1 0.59 50.0 100.0 66.7 50.0 50.0 50.00 (all) 1 -" in text
    assert "optimistic" in text
    assert main([*command, "--threshold=0.5"]) == 0
    assert "optimistic" not in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--threshold=best"], "give its --model"),
        (["--threshold=0.5", "--protocol=caltech"], "has no threshold"),
        (["--model=a.h5", "--label-map=map.csv"], "give --threshold"),
        ([f"--model={FORMATS / 'version-4.h5'}"], "of cat, which the model does not detect"),
    ],
)
def test_thresholds_that_cannot_apply_are_refused(evaluate, cats, options, cause):
    assert cause in evaluate(cats, *options)
