"""Results in supervision's zones and trackers."""

import re
from pathlib import Path

import numpy as np
import pytest
from data.clips import disc_at, write_clip
from synthetic import write_shape_models

import mocodet
from mocodet.core.boxes import CORNERS

pytestmark = pytest.mark.slow

MANUAL = Path(__file__).parents[2] / "docs/python.md"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_shape_models(tmp_path)


def test_the_manual_s_example_follows_one_disc_out_of_an_area_and_over_a_line(capsys):
    mocodet.load("disc_final.mat").chains[0].save("detector.h5")
    write_clip("street.mp4", [disc_at(left, (224, 96)) for left in [None, *range(10, 170, 8), None]])
    (example,) = [own for own in re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.S) if "sv." in own]
    exec(example, {})
    *frames, crossed = capsys.readouterr().out.splitlines()
    assert re.fullmatch("01{8,10}0+", "".join(line.split()[1] for line in frames))
    assert crossed == "crossed: 1"


def test_rows_keep_their_boxes_scores_and_classes_and_can_be_annotated():
    import supervision

    detector, pixels = mocodet.load(["disc_final.mat", "Box é_final.mat"]), disc_at(20)
    found = detector.detect(pixels)
    theirs = detector.to_supervision(found)
    np.testing.assert_allclose(theirs.xyxy, found[CORNERS], rtol=1e-6)
    np.testing.assert_allclose(theirs.confidence, found["score"], rtol=1e-6)
    assert [detector.labels[n] for n in theirs.class_id] == list(theirs["class_name"]) == list(found["label"])
    assert set(theirs.class_id) == {0, 1}
    assert (supervision.BoxAnnotator().annotate(pixels.copy(), theirs) != pixels).any()
    assert detector.to_supervision(found[:0]).is_empty()
