import numpy as np
import pandas as pd
import pytest

from mocodet.core.boxes import CORNERS
from mocodet.data.detections import COLUMNS, write_table
from mocodet.metrics.by_class import as_text, class_table, rates_of, read_class_table, threshold_in_hindsight

HERE, LOOSE, AWAY = (0, 0, 100, 100), (0, 0, 100, 62), (200, 200, 300, 300)
LABELS = ["cat", "=1+1", "NA"]


@pytest.fixture
def table():
    """Four cats and a difficult one; a class that is never reported; and one without objects."""
    rows = [(image, "cat", *HERE, image == "e") for image in "abcde"] + [("a", "=1+1", *AWAY, False)]
    boxes = pd.DataFrame(rows, columns=["image", "label", *CORNERS, "difficult"]).assign(ignore=False)
    found = [
        ("a", "cat", 0.9, *HERE),
        ("e", "cat", 0.85, *HERE),
        ("b", "cat", 0.8, *LOOSE),
        ("a", "cat", 0.7, *AWAY),
        ("c", "cat", 0.5, *HERE),
        ("a", "NA", 0.9, *HERE),
    ]
    return class_table(pd.DataFrame(found, columns=COLUMNS), boxes, LABELS, dict.fromkeys(LABELS, 0.5))


def test_the_table_of_a_scene_that_is_worked_out_by_hand(table):
    # The loose box is right at three of COCO's ten overlaps: (3 * 69.1 + 7 * 38.1) / 10.
    assert as_text(table)[1:] == [
        ["cat", "4", "0.5", "66.7", "50.0", "57.1", "68.8", "47.4"],
        ["=1+1", "1", "0.5", "-", "0.0", "0.0", "0.0", "0.0"],
        ["NA", "0", "0.5", "0.0", "-", "-", "-", "-"],
        ["(all)", "5", "-", "66.7", "25.0", "28.6", "34.4", "23.7"],
    ]


def test_its_file_reads_back_as_it_was(table, tmp_path):
    write_table(table, tmp_path / "by_class.csv")
    pd.testing.assert_frame_equal(read_class_table(tmp_path / "by_class.csv"), table, check_exact=True)


@pytest.mark.parametrize(("scale", "digits"), [(1, 1), (1, 9), (1e-20, 30), (1000, 0)])
def test_no_threshold_has_a_better_f1_than_the_one_in_hindsight(scale, digits):
    rng = np.random.default_rng(0)
    for _ in range(20):
        outcomes = rng.integers(-1, 2, 30)
        scores = (scale * rng.normal(outcomes)).round(digits)
        f1 = [rates_of(outcomes[scores > own], 20)[2] for own in [-np.inf, *scores]]
        assert rates_of(outcomes[scores > threshold_in_hindsight(scores, outcomes, 20)], 20)[2] == max(f1)
