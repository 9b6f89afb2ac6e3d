import numpy as np
import pytest

from mocodet.core.rows import Detections, Truth
from mocodet.report.comparison import MEAN, compare


def test_intervals_tell_a_real_gain_from_none():
    rng, images = np.random.default_rng(0), np.arange(400)
    there, boxes = images % 2 == 0, np.tile([0.0, 0, 9, 9], (400, 1))
    weak, other, strong = ({"cat": Detections(images, rng.normal(d * there), boxes)} for d in (1, 1, 50))
    truth = Truth(images[there], boxes[there], *np.zeros((2, 200), bool))
    variants = {"weak": weak, "same": weak, "other": other, "strong": strong}
    table = compare(variants, {"cat": truth}, images >= 0, "voc12", rng)
    means = table[table["label"] == MEAN].set_index("variant")
    assert means.loc["same", ["gain", "low", "high"]].tolist() == [0, 0, 0]
    assert means.loc["other", "low"] < 0 < means.loc["other", "high"]
    assert 0 < means.loc["strong", "low"] < means.loc["strong", "gain"] < means.loc["strong", "high"]
    assert means.loc["strong", ["ap", "noise"]].tolist() == pytest.approx([100, 0])
    assert 1 < means.loc["weak", "noise"] < 6
