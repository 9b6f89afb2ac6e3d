import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from data.exports import LABELS, write_coco, write_voc, write_yolo
from data.videos import write_seq
from PIL import Image
from synthetic import SHAPES, random_model, write_shape_models, write_shapes

import mocodet
from mocodet import batch
from mocodet.baselines.dpm.baseline import Dpm
from mocodet.chain import Chain
from mocodet.cli import COMMANDS, main
from mocodet.core import hdf5
from mocodet.core.boxes import CORNERS, iou
from mocodet.data.align import aligned_detections
from mocodet.data.read import read_dataset


@pytest.fixture
def folder(tmp_path, monkeypatch):
    write_shapes(tmp_path, 12)
    write_shape_models(tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


MODELS = [f"{label}_final.mat" for label in SHAPES]


def detect(*arguments, models=MODELS):
    return main(["detect", *(f"--model={model}" for model in models), "--out", "found.csv", *arguments])


def found():
    return pd.read_csv("found.csv", dtype={"image": str})


@pytest.mark.parametrize(("cores", "max_threads"), [("1", 4), ("3", 4), ("2", 1)])
def test_the_command_writes_what_the_library_returns(folder, cores, max_threads, monkeypatch):
    monkeypatch.setattr(batch, "MAX_THREADS", max_threads)  # with one, these few images go to processes
    assert detect("JPEGImages", "--cores", cores) == 0
    detector = mocodet.load(MODELS)
    expected = pd.concat(
        [detector.detect(path) for path in sorted(folder.glob("JPEGImages/*"))], ignore_index=True
    )
    assert list(expected) == ["image", "label", "score", "xmin", "ymin", "xmax", "ymax"]
    assert set(expected["label"]) == set(SHAPES)
    pd.testing.assert_frame_equal(found(), expected)


def test_arrays_and_thresholds(folder):
    detector, path = mocodet.load(MODELS[0]), folder / "JPEGImages/000.jpg"
    everything = detector.detect(path)
    pd.testing.assert_frame_equal(detector.detect(np.asarray(Image.open(path))), everything.assign(image=""))
    pd.testing.assert_frame_equal(
        detector.detect(path, threshold=everything["score"][1] + 1e-5), everything[:1]
    )
    assert list(detector.detect(path, threshold=99)) == list(everything)


def test_colliding_stems_become_paths(folder):
    shutil.copy("JPEGImages/001.jpg", "000.jpg")
    assert detect("000.jpg", "JPEGImages/000.jpg", "JPEGImages/002.jpg") == 0
    assert set(found()["image"]) == {"000.jpg", "JPEGImages/000.jpg", "002"}


@pytest.mark.parametrize(
    ("arguments", "models", "message"),
    [
        (["gone.jpg"], MODELS, "gone.jpg"),
        (["Annotations"], MODELS, "holds no images"),
        (["JPEGImages", "--out", "JPEGImages/000.jpg"], MODELS, "must end in .csv"),
        (["JPEGImages", "--classes", "cat"], MODELS, "no model detects 'cat'"),
        (["JPEGImages"], ["gone.h5"], "gone.h5: no such"),
        (["JPEGImages"], ["other.h5"], "not a mocodet detector"),
        (["JPEGImages"], ["newer.h5"], "version 99 needs a newer"),
        (["JPEGImages"], ["cut.h5"], "cut.h5: a damaged"),
        (["JPEGImages"], MODELS[:1] * 2, "more than one model detects disc"),
    ],
)
def test_a_mistake_is_one_line(folder, capsys, arguments, models, message):
    hdf5.save("other.h5", value=1)
    hdf5.save("newer.h5", format="mocodet detector", version=99)
    (folder / "cut.h5").write_bytes((folder / "newer.h5").read_bytes()[:900])
    assert detect(*arguments, models=models) == 2
    assert message in capsys.readouterr().err
    assert not (folder / "found.csv").exists()


def test_an_image_that_is_too_large_is_named(folder, capsys):
    Image.new("1", (13_000, 12_000)).save("huge.png")
    assert detect("huge.png") == 2
    assert "huge.png: the image has more than 150 megapixels" in capsys.readouterr().err
    assert not (folder / "found.csv").exists()


def test_an_unreadable_image_is_named_and_the_others_are_finished(folder, capsys):
    (folder / "JPEGImages/003.jpg").write_bytes((folder / "JPEGImages/003.jpg").read_bytes()[:900])
    assert detect("JPEGImages") == 2
    assert "003.jpg: cannot read" in capsys.readouterr().err
    assert found()["image"].nunique() == 11


def test_classes_drawings_and_printed_output(folder, capsys):
    shutil.copy("JPEGImages/001.jpg", "000.jpg")
    images = ["000.jpg", f"../{folder.name}/JPEGImages/000.jpg"]
    assert detect(*images, "--classes", "disc", "--draw", "drawn", "--threshold=-1") == 0
    assert set(found()["label"]) == {"disc"}
    assert len(list(folder.glob("drawn/*.boxes.jpg"))) == 2
    drawn, plain = (np.asarray(Image.open(path), int) for path in ("drawn/000.jpg.boxes.jpg", "000.jpg"))
    assert np.abs(drawn - plain).max() > 100
    assert main(["detect", "--model", MODELS[0], "--threshold=-1", *images]) == 0
    assert capsys.readouterr().out == (folder / "found.csv").read_text()


def test_a_video_s_frames_are_images(folder):
    write_seq(folder / "set06/V001.seq", [np.asarray(Image.open(f"JPEGImages/00{k}.jpg")) for k in range(2)])
    assert detect("set06/V001.seq") == 0
    assert set(found()["image"]) == {"set06_V001_I00000", "set06_V001_I00001"}


@pytest.mark.parametrize("export", [write_voc, write_coco, write_yolo])
def test_every_output_format_reads_back_as_the_same_detections(folder, export):
    dataset = read_dataset(export(folder / "set"))
    models = [random_model(np.random.default_rng(0), [(4, 4)])] * 2
    Chain(Dpm(tuple(replace(own, label=label) for own, label in zip(models, LABELS, strict=True)))).save(
        "m.h5"
    )
    tables = []
    for out in ("a.csv", "a.json", "devkit"):
        assert main(["detect", "--model=m.h5", "--dataset=set", "--threshold=-9", f"--out={out}"]) == 0
        table = aligned_detections(folder / out, dataset, "test")
        tables.append(table.sort_values(["label", "score"], ignore_index=True))
    assert set(tables[0]["label"]) == set(LABELS)
    for table in tables[1:]:
        pd.testing.assert_frame_equal(table, tables[0])
    if export is write_coco:
        assert {(row["image_id"], row["category_id"]) for row in json.loads(Path("a.json").read_text())} == {
            (0, 1),
            (0, 2),
        }


def test_a_changed_weight_is_noticed(folder):
    Chain(Dpm((random_model(np.random.default_rng(0), [(4, 4)]),))).save("m.h5")
    with h5py.File("m.h5", "r+") as file:
        file["baseline/models/0/components/1/root"][0, 0, 0] = 1
    with pytest.raises(mocodet.InputError, match=r"m.h5: a damaged .* checksum"):
        mocodet.load("m.h5")


def test_info(folder, capsys):
    assert main(["info", MODELS[0], "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["classes"]["disc"]["smallest windows"] == ["48x48"]
    assert main(["info", str(Path(__file__).parents[1] / "formats/version-1.h5")]) == 0
    assert "baseline (dpm) -> calibration -> description" in capsys.readouterr().out


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_has_examples_and_imports_nothing_heavy(command):
    script = "import sys; sys.modules.update(numpy=None, pydantic=None); from mocodet.cli import main; main()"
    shown = subprocess.check_output([sys.executable, "-c", script, *command.split(), "--help"], text=True)
    assert f"examples:\n  mocodet {command}" in shown


def test_fast_finds_the_same_shapes_and_spares_a_detector_that_needs_the_exact_scan(folder, capsys):
    assert detect("JPEGImages/000.jpg", "--fast") == 0
    detector, image = mocodet.load(MODELS), "JPEGImages/000.jpg"
    pd.testing.assert_frame_equal(found(), detector.fast().detect(image))
    assert iou(*(own[CORNERS].to_numpy()[0] for own in (found(), detector.detect(image)))) > 0.7
    stored = Path(__file__).parents[1] / "formats/version-2"
    assert detect(f"{stored}.png", "--fast", models=[f"{stored}.h5"]) == 0
    assert "needs the exact scan" in capsys.readouterr().err
    pd.testing.assert_frame_equal(found(), mocodet.load(f"{stored}.h5").detect(f"{stored}.png"))


def test_workers_that_were_started_in_another_folder_find_the_files(folder, monkeypatch):
    monkeypatch.setattr(batch, "MAX_THREADS", 1)
    assert detect("JPEGImages", "--cores=2") == 0
    monkeypatch.chdir("JPEGImages")
    assert detect(".", "--cores=2", models=[f"../{model}" for model in MODELS]) == 0
    assert found()["image"].nunique() == 12
