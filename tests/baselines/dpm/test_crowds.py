from itertools import product

import numpy as np
import pytest
from PIL import Image, ImageDraw
from synthetic import write_shape_models

from mocodet.baselines.dpm.baseline import Dpm
from mocodet.baselines.dpm.release5 import read_release5
from mocodet.core.boxes import iou
from mocodet.features.working_size import WorkingSize
from mocodet.settings import ScanSettings

DISCS = np.array([(x, y, x + 44, y + 44) for x, y in product(range(10, 500, 56), range(10, 330, 56))])


@pytest.fixture(scope="module")
def candidates(tmp_path_factory):
    write_shape_models(folder := tmp_path_factory.mktemp("models"))
    baseline, picture = Dpm((read_release5(folder / "disc_final.mat"),)), Image.new("RGB", (520, 350))
    for box in DISCS.tolist():
        ImageDraw.Draw(picture).ellipse(box, "white")

    def scan(**settings):
        return next(
            baseline.evidence(WorkingSize()(np.asarray(picture)), ScanSettings(**settings))
        ).candidates

    return scan


@pytest.mark.parametrize("fast", [False, True])
def test_the_cap_drops_no_likely_object(candidates, fast):
    found = candidates(at_most=10, fast=fast)
    assert (iou(DISCS[:, None], found.box).max(axis=1) > 0.5).all()
    assert (np.diff(found.score) <= 0).all()


def test_the_cap_bounds_unlikely_windows_and_repeats(candidates):
    every = candidates(floor=-3)
    np.testing.assert_array_equal(candidates(floor=-3, at_most=10, likely=100).box, every.box[:10])
    beyond = candidates(floor=-3, at_most=10)[10:]
    assert beyond.score.min() > -1 > every.score.min()
    assert len(beyond) < (every.score[10:] > -1).sum()
