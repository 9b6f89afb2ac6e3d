"""`mocodet rescore` on a made-up detector, which is colour-blind for discs and perfect for boxes."""

import json
import shutil
import tempfile
from contextlib import chdir, redirect_stdout
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from synthetic import write_shapes

from mocodet.cli import main
from mocodet.core.boxes import CORNERS
from mocodet.data.read import read_dataset
from mocodet.rescore.rescorer import Rescorer


def write_detections(dataset, path):
    """Each image has its objects, a false disc where a shape is no object, and a label of no class."""
    rng, rows = np.random.default_rng(0), []
    for image in dataset.images["image"]:
        boxes = dataset.boxes[dataset.boxes["image"] == image]
        for box in boxes.itertuples():
            label, score = ("round", rng.uniform(0.3, 0.9)) if box.label == "disc" else (box.label, 0.9)
            rows.append([image, label, score, box.xmin, box.ymin, box.xmax, box.ymax])
        for left in {0, 64} - set(boxes["xmin"] // 64 * 64):
            rows.append([image, "round", rng.uniform(0.3, 0.9), left + 8, 20, left + 56, 68])
        rows += [[image, "Box é", rng.uniform(0, 0.1), 0, 0, 9, 9], [image, "=fork", 0.5, 100, 80, 128, 96]]
    pd.DataFrame(rows, columns=["image", "label", "score", *CORNERS]).to_csv(path, index=False)


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("rescore")), redirect_stdout(StringIO()) as printed:
        write_shapes(folder / "set", 120)
        write_detections(read_dataset("set"), "found.csv")
        (folder / "map.csv").write_text("round,disc")
        assert main(["rescore", "fit", "set", "found.csv", "--label-map=map.csv", "--out=model.h5"]) == 0
    return folder, printed.getvalue()


@pytest.fixture
def folder(fitted, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(fitted[0], tmp_path / "copy"))
    return tmp_path / "copy"


def apply(*options, source="found.csv", out="out.csv"):
    return main(["rescore", "apply", "model.h5", source, "--out", out, *options])


def aps(capsys, file):
    assert main(["evaluate", "set", file, "--label-map=map.csv", "--json"]) == 0
    return json.loads(capsys.readouterr().out)["per_label"]


def read(file):
    return pd.read_csv(file, dtype={"image": str})


def test_fit_reports_its_gains_and_leaves_only_the_model(fitted):
    folder, printed = fitted
    lines = {line.split()[0]: line for line in printed.splitlines() if line}
    assert lines["Box"].count("[") == 2
    assert " to +" in lines["disc"]
    assert Rescorer.open(folder / "model.h5").variants[True].gaining == ["disc"]
    assert sorted(path.name for path in folder.iterdir()) == ["found.csv", "map.csv", "model.h5", "set"]


def test_a_crash_names_a_log_that_is_still_there(folder, monkeypatch, capsys):
    event = json.dumps(["failure", "calibration disc: unexpected error: KeyError(7)"])
    (folder / "snakemake.py").write_text(f"print({event!r})\nraise SystemExit('the traceback')")
    monkeypatch.setenv("PYTHONPATH", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    assert main(["rescore", "fit", "set", "found.csv", "--label-map=map.csv", "--out=other.h5"]) == 1
    (log,) = folder.glob("mocodet-*")
    assert f"KeyError(7); {log} has more" in capsys.readouterr().err
    assert "the traceback" in log.read_text()


def test_with_images_the_weak_class_gains_on_the_test_split_and_nothing_else_changes(folder, capsys):
    assert apply("--images=set/JPEGImages") == 0
    assert aps(capsys, "out.csv")["disc"] > max(aps(capsys, "found.csv")["disc"] + 20, 95)
    before, after = read("found.csv").replace("=fork", "'=fork"), read("out.csv")
    pd.testing.assert_frame_equal(
        after.drop(columns="score"), before.drop(columns="score"), check_dtype=False
    )
    assert ((after["score"] == before["score"]) == (before["label"] != "round")).all()


def test_workers_that_were_started_in_another_folder_find_the_files(folder, monkeypatch):
    assert apply("--cores=2") == 0
    monkeypatch.chdir(folder / "set")
    shutil.move(folder / "model.h5", "model.h5")
    assert apply("--cores=2", "--images=JPEGImages", source="../found.csv") == 0


def test_without_images_context_alone_gains(folder, capsys):
    assert apply() == 0
    assert aps(capsys, "out.csv")["disc"] > aps(capsys, "found.csv")["disc"] + 10


def test_a_row_s_score_depends_on_neither_order_nor_format_nor_other_images(folder):
    assert apply("--dataset=set") == 0
    rows = read("out.csv").join(read("found.csv")["score"].rename("old"))[:40].query("image < '005'")[::-1]
    ids = {"round": 7, "Box é": 8, "'=fork": 9}
    items = [
        {
            "image_id": int(image),
            "category_id": ids[label],
            "score": old,
            "bbox": [x, y, right - x, bottom - y],
        }
        for image, label, _, x, y, right, bottom, old in rows.to_numpy()
    ]
    (folder / "few.json").write_text(json.dumps(items))
    (folder / "ids.yaml").write_text("7: disc\n8: Box é", encoding="utf-8")
    assert apply("--images=set", "--label-map=ids.yaml", source="few.json", out="out.json") == 0
    scores = iter(rows["score"])
    assert json.loads((folder / "out.json").read_text()) == [
        own | {"score": pytest.approx(next(scores))} for own in items
    ]


@pytest.mark.parametrize(
    ("row", "arguments", "message"),
    [
        ("000,round,87,1,1,9,9", "apply model.h5 bad.csv --out=out.csv", "scores outside 0 to 1"),
        ("000,cat,0.5,1,1,9,9", "apply model.h5 bad.csv --out=out.csv", "none of the model's labels"),
        ("gone,round,0.5,1,1,9,9", "apply model.h5 bad.csv --images=set --out=out.csv", "name 'gone'"),
        ("000,round,0.5,1,1,9,9\n" * 2001, "apply model.h5 bad.csv --out=out.csv", "more than 2000 boxes"),
        ("", "apply model.h5 found.csv --out=found.csv", "would replace"),
        ("", "apply map.csv found.csv --out=out.csv", "a damaged rescorer"),
        ("", "apply gone.h5 found.csv --out=out.csv", "gone.h5: no such rescorer file"),
        ("", "fit set found.csv --out=out.csv", "must end in .h5"),
        ("", "fit set found.csv --out=out.h5", "--label-map"),
        ("000,disc,0.5,1,1,9,9", "fit set bad.csv --out=out.h5", "at least 20 labelled images"),
    ],
    ids=range(10),
)
def test_a_mistake_is_one_line(folder, capsys, row, arguments, message):
    (folder / "bad.csv").write_text(f"image,label,score,xmin,ymin,xmax,ymax\n{row}")
    assert main(["rescore", *arguments.split()]) == 2
    assert message in capsys.readouterr().err.splitlines()[-1]
    assert not list(folder.glob("out.*"))
