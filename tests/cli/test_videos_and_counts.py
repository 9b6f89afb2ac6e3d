import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from data.clips import disc_at, read_clip, write_clip
from data.videos import write_seq
from PIL import Image
from synthetic import write_shape_models

import mocodet
from mocodet.chain import Chain
from mocodet.cli import main
from mocodet.core.boxes import CORNERS
from mocodet.data import tables
from mocodet.data.read import read_dataset

LEFTS = [10, 20, None, 40, 50]
COLUMNS = ["image", "label", "score", *CORNERS]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_shape_models(tmp_path)
    write_clip("in/clip.mp4", [disc_at(left) for left in LEFTS])
    Image.fromarray(disc_at(30)).save("in/photo.png")


def detect(*arguments, model="disc_final.mat"):
    return main(["detect", f"--model={model}", "--cores=2", *arguments])


def files():
    return {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}


def test_rows_counts_and_drawings_of_a_video_and_a_photo_agree():
    options = ["--every=2", "--threshold=best", "--out=found.csv", "--counts=counts.csv", "--draw=in"]
    for _ in range(2):  # the outputs are replaced, and the drawings are not taken for input
        assert detect("in", *options) == 0
        assert Path("counts.csv").read_text().splitlines() == [
            "image,frame,time,detected_disc",
            *["clip,0,0.0,1", "clip,2,0.2,0", "clip,4,0.4,1", "photo,,,1"],
        ]
    found = pd.read_csv("found.csv", dtype={"frame": "Int64"})
    assert list(found) == [*COLUMNS, "frame", "time"]
    np.testing.assert_allclose((found["xmin"] + found["xmax"]) / 2, [31, 71, 51], atol=5)
    pd.testing.assert_frame_equal(found, mocodet.load("disc_final.mat").detect("in", "best", every=2))
    times, drawn = read_clip("in/clip.boxes.mp4")
    np.testing.assert_allclose(times, [0, 0.2, 0.4])
    changes = np.abs(drawn - read_clip("in/clip.mp4")[1][::2]).max(axis=(1, 2, 3))
    assert (changes > 100).tolist() == [True, False, True]
    assert Path("in/photo.boxes.jpg").exists()


def test_counts_are_of_likely_boxes_unless_a_threshold_is_given(capsys):
    assert detect("in/photo.png", "--out=all.csv", "--counts=likely.csv") == 0
    assert list(pd.read_csv("all.csv")) == COLUMNS
    assert Path("likely.csv").read_text() == "image,detected_disc\nphoto,1\n"
    assert detect("in/photo.png", "--counts=many.csv", "--threshold=-9") == 0
    expected = len(mocodet.load("disc_final.mat").detect("in/photo.png", -9))
    assert pd.read_csv("many.csv")["detected_disc"][0] == expected > 1
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("label", ["frame", '=1+1,"é"'])
def test_names_stay_text_and_their_tables_are_known_again(label, monkeypatch):
    monkeypatch.setattr(tables, "ROWS_AT_ONCE", 2)
    baseline = mocodet.load("disc_final.mat").chains[0].baseline
    Chain(replace(baseline, models=(replace(baseline.models[0], label=label),))).save("m.h5")
    images = [shutil.copy("in/photo.png", f"{name}.png") for name in ("=A1", "NA", "007")]
    for _ in range(2):
        assert detect(*images, "in/clip.mp4", "--every=9", "--out=a.csv", "--counts=b.csv", model="m.h5") == 0
    counts = pd.read_csv("b.csv", dtype=str, keep_default_na=False)
    assert list(counts) == ["image", "frame", "time", f"detected_{label}"]
    assert counts["image"].tolist() == ["'=A1", "NA", "007", "clip"]


@pytest.mark.parametrize(
    ("option", "content"),
    [
        ("--counts", b"image,disc\nphoto,1\n"),
        ("--counts", b"image,detected_disc,checked\nphoto,1,yes\n"),
        ("--counts", b"image,detected_disc\nphoto,1 or 2\n"),
        ("--counts", b"image,detected_disc\r\nphoto,1\r\n"),
        ("--counts", b"image,label,score,xmin,ymin,xmax,ymax\na,disc,0.5,1.0,1.0,9.0,9.0\n"),
        ("--counts", b"\xff\xd8\x00\r\x00"),
        ("--out", b"image,detected_disc\nphoto,1\n"),
        ("--out", b"image,label,score,xmin,ymin,xmax,ymax,frame,time\na,disc,0.5,1,1,9,9,0,0\n"),
    ],
)
def test_a_table_that_is_not_that_option_s_output_is_kept(capsys, option, content):
    Path("mine.csv").write_bytes(content)
    assert detect("in", option, "mine.csv") == 2
    assert f"{option} mine.csv: would replace" in capsys.readouterr().err
    assert Path("mine.csv").read_bytes() == content


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("in --counts=in/photo.png", "ends in .csv"),
        ("in --counts=a.csv --out=./a.csv", "is also --out"),
        ("in --counts=new/a.csv --as=yolo --out=new", "lies in the folder that --as writes"),
        ("in --as=yolo --out=new", "choose them with --every"),
        ("in --out=a.json", "no place for the frames of in/clip.mp4"),
        ("in --out=devkit", "no place for the frames"),
        ("gone.mp4 --out=a.csv --counts=b.csv --draw=drawn", "gone.mp4: cannot read the video"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(capsys, arguments, message):
    before = files()
    assert detect(*arguments.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert files() == before


def test_chosen_frames_are_exported():
    assert detect("in", "--every=2", "--as=yolo", "--out=new", "--counts=counts.csv") == 0
    dataset = read_dataset("new")
    assert dataset.images["image"].tolist() == ["clip_000000", "clip_000002", "clip_000004", "photo"]
    assert dataset.boxes["image"].tolist() == ["clip_000000", "clip_000004", "photo"]
    np.testing.assert_allclose(
        Image.open("new/images/clip_000004.png"), read_clip("in/clip.mp4")[1][4], atol=2
    )
    assert pd.read_csv("counts.csv")["detected_disc"].tolist() == [1, 0, 1, 1]


def test_each_picture_or_video_in_a_folder_is_read_or_named(capsys):
    Image.fromarray(disc_at(30)).save("in/scan.jp2")
    write_seq(Path("in/old.seq"), [disc_at(30)] * 6)
    for name in ("phone.HEIC", "broken.mov", "notes.txt", "._clip.mp4"):
        Path("in", name).write_text("something")
    assert detect("in", "--every=5", "--counts=counts.csv") == 2
    *faults, _ = capsys.readouterr().err.splitlines()
    assert [line.split(": ")[1] for line in faults] == ["in/phone.HEIC", "in/broken.mov"]
    assert pd.read_csv("counts.csv")["image"].tolist() == [
        "clip",
        "old_I00000",
        "old_I00005",
        "photo",
        "scan",
    ]


def test_the_good_frames_of_a_truncated_video_are_finished(capsys):
    noise = np.random.default_rng(0).integers(0, 255, (40, 48, 64, 3), np.uint8)
    path = write_clip("cut.mkv", noise)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 8])
    assert detect("cut.mkv", "--every=10", "--counts=counts.csv", "--draw=.") == 2
    assert "cut.mkv: the video is truncated" in capsys.readouterr().err
    assert pd.read_csv("counts.csv")["frame"].tolist() == [0, 10]
    assert read_clip("cut.boxes.mp4")[0] == [0, 1]


def test_an_interruption_leaves_no_output(monkeypatch):
    def interrupt(image, frame, *rest, original=tables.count_row):
        if frame == 2:
            raise KeyboardInterrupt
        return original(image, frame, *rest)

    before = files()
    monkeypatch.setattr(tables, "count_row", interrupt)
    assert detect("in/clip.mp4", "--out=a.csv", "--counts=b.csv", "--draw=.") == 130
    assert files() == before
