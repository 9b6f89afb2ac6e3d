import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from synthetic import SHAPES, write_shape_models, write_shapes

import mocodet
from mocodet import hdf5
from mocodet.cli import main
from mocodet.detector import FORMAT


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


@pytest.mark.parametrize("cores", ["1", "2"])
def test_the_command_writes_what_the_library_returns(folder, cores):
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
        (["huge.png"], MODELS, "huge.png: more than 16 megapixels"),
        (["JPEGImages", "--out", "JPEGImages/000.jpg"], MODELS, "must end in .csv"),
        (["JPEGImages"], ["gone.h5"], "gone.h5: no such"),
        (["JPEGImages"], ["other.h5"], "not a mocodet detector"),
        (["JPEGImages"], ["newer.h5"], "version 99 needs a newer"),
        (["JPEGImages"], ["cut.h5"], "cut.h5: a damaged"),
        (["JPEGImages"], MODELS[:1] * 2, "more than one model detects disc"),
    ],
)
def test_a_mistake_is_one_line(folder, capsys, arguments, models, message):
    Image.new("1", (5000, 4000)).save("huge.png")
    hdf5.save("other.h5", value=1)
    hdf5.save("newer.h5", format=FORMAT, version=99)
    (folder / "cut.h5").write_bytes((folder / "newer.h5").read_bytes()[:900])
    assert detect(*arguments, models=models) == 2
    assert message in capsys.readouterr().err
    assert not (folder / "found.csv").exists()
