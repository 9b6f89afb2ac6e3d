"""The detector as a program uses it."""

import pickle
import subprocess
import sys
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from data.clips import disc_at, write_clip
from pandas.testing import assert_frame_equal
from PIL import Image
from synthetic import write_shape_models

import mocodet
from mocodet.detector import Detector

STORED = Path(__file__).parent / "formats/version-2"


@pytest.fixture
def detector(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_shape_models(tmp_path)
    Path("photos").mkdir()
    for name, left in {"a": 10, "b": 60}.items():
        Image.fromarray(disc_at(left)).save(f"photos/{name}.png")
    return mocodet.load(["disc_final.mat", "Box é_final.mat"])


def test_a_folder_a_list_and_an_iterator_give_the_rows_of_their_images(detector):
    a, b = (detector.detect(f"photos/{name}.png") for name in "ab")
    for images in ("photos", ["photos/a.png", Path("photos/b.png")], iter(sorted(Path().glob("photos/*")))):
        assert_frame_equal(detector.detect(images, cores=2), pd.concat([a, b], ignore_index=True))
    mixed = detector.detect([disc_at(60), "photos/a.png", Image.fromarray(disc_at(10))])
    assert_frame_equal(mixed, pd.concat([b.assign(image="0"), a, a.assign(image="2")], ignore_index=True))
    assert_frame_equal(detector.detect([]), a[:0])


def test_an_unreadable_file_raises_or_is_skipped_with_a_warning(detector):
    Path("photos/c.heic").touch()
    with pytest.raises(mocodet.InputError, match=r"c\.heic"):
        detector.detect("photos")
    with pytest.warns(UserWarning) as warned:
        found = detector.detect(["gone.jpg", "photos"], skip_unreadable=True)
    assert [str(own.message).split(":")[0] for own in warned] == ["photos/c.heic", "gone.jpg"]
    assert set(found["image"]) == {"a", "b"}


def test_a_camera_is_read_as_its_results_are_used_though_it_has_one_buffer(detector):
    taken, buffer = [], disc_at(None)

    def camera():
        while True:
            buffer[:] = disc_at(10 * len(taken))
            taken.append(None)
            yield buffer

    results = list(islice(detector.stream(camera(), "best", every=2), 3))
    assert ([own.frame for own in results], len(taken)) == ([0, 2, 4], 5)
    for result in results:
        np.testing.assert_array_equal(result.pixels, disc_at(10 * result.frame))
        expected = detector.detect(result.pixels, "best")
        assert len(expected)
        assert_frame_equal(result.found.drop(columns=["frame", "time"]), expected)


def test_a_stream_has_a_result_for_a_frame_without_objects(detector):
    write_clip("clip.mp4", [disc_at(10), disc_at(None)])
    results = detector.only("disc").stream(["clip.mp4", "photos/b.png"], "best")
    assert [(own.image, own.frame, own.time, len(own.found), own.pixels.shape) for own in results] == [
        ("clip", 0, 0, 1, (96, 128, 3)),
        ("clip", 1, 0.1, 0, (96, 128, 3)),
        ("b", None, None, 1, (96, 128, 3)),
    ]


def test_bgr_arrays_give_what_rgb_ones_do():
    detector, rgb = mocodet.load(f"{STORED}.h5"), np.array(Image.open(f"{STORED}.png").convert("RGB"))
    expected, bgr = detector.detect(rgb), rgb[..., ::-1]
    assert not detector.detect(bgr).equals(expected)
    assert_frame_equal(detector.detect(np.dstack([bgr, bgr[..., 0]]), bgr=True), expected)
    (result,) = detector.stream(bgr[None], bgr=True)
    np.testing.assert_array_equal(result.pixels, rgb)
    assert detector.draw(bgr, expected, bgr=True) == detector.draw(rgb, expected)
    assert_frame_equal(pickle.loads(pickle.dumps(detector)).detect(rgb), expected)  # as a worker gets it


def test_best_is_each_class_s_own_threshold_wherever_boxes_are_believed(detector, monkeypatch):
    assert detector.thresholds == {"disc": -0.5, "Box é": -0.5}
    found = detector.detect("photos/a.png")
    assert set(found["label"]) == {"disc", "Box é"}
    boxes = found[found["label"] == "Box é"]
    monkeypatch.setattr(Detector, "thresholds", {"disc": 99, "Box é": -99})
    assert_frame_equal(detector.likely(found), boxes)
    assert_frame_equal(detector.detect("photos/a.png", "best"), boxes.reset_index(drop=True))
    assert detector.count(found) == {"disc": 0, "Box é": len(boxes)}
    assert detector.count(found[:0]) == detector.count(found, 99) == {"disc": 0, "Box é": 0}
    drawings = [detector.draw("photos/a.png", *own) for own in [(found,), (boxes, None), (found, None)]]
    assert drawings[0] == drawings[1] != drawings[2]


def test_the_thresholds_are_those_stored_in_the_detector(tmp_path):
    (chain,) = mocodet.load(f"{STORED}.h5").chains
    best = {label: 0.125 * number for number, label in enumerate(chain.labels, 1)}
    replace(chain, stages=(*chain.stages[:-1], replace(chain.stages[-1], best=best))).save(tmp_path / "m.h5")
    assert mocodet.load(tmp_path / "m.h5").thresholds == best


def test_only_takes_one_label_and_repr_is_short(detector):
    assert detector.only("disc").labels == detector.only(["disc"]).labels == ["disc"]
    assert (
        repr(detector) == "mocodet detector\n  classes and thresholds: disc -0.5, Box é -0.5\n  stages: none"
    )
    evolved = mocodet.load(f"{STORED}.h5")
    assert list(evolved.only(evolved.labels[0]).thresholds) == evolved.labels[:1]
    assert "stages: calibration, " in repr(evolved)
    assert len(repr(evolved)) < 300


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda own: own.detect(None), "not NoneType"),
        (lambda own: own.detect([[1, 2]]), "not list"),
        (lambda own: own.detect("photos", "bets"), "the threshold is"),
        (lambda own: own.detect("photos", float("nan")), "the threshold is"),
        (lambda own: own.stream("photos", every=0), "every is a whole number"),
        (lambda own: own.stream("photos", cores=-1), "cores is a whole number"),
        (lambda own: list(own.stream(iter([disc_at(9), None]))), "frame 1: an image is"),
        (lambda own: own.draw("photos/a.png", own.detect("photos")), "several images"),
        (lambda own: own.only("disc").count(own.detect("photos/a.png")), "label 'Box é'"),
        (lambda own: own.only([]), "at least one"),
    ],
)
def test_a_mistake_is_an_input_error(detector, call, message):
    with pytest.raises(mocodet.InputError, match=message):
        call(detector)


def test_nothing_loads_the_libraries_for_videos_until_they_are_needed():
    script = "import sys, mocodet.cli.detect_outputs; print({'av', 'supervision'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
