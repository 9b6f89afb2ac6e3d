import json
import tarfile

import numpy as np
import pytest

from mocodet.cli import main
from mocodet.core.boxes import area, intersection, iou
from mocodet.core.rows import Detections, Truth
from mocodet.metrics.rows import figures

IMAGES = 40


def obvious_miss_rate(found, truth):
    def narrowed(box):
        middle, half = (box[0] + box[2]) / 2, 0.205 * (box[3] - box[1])
        return np.array([middle - half, box[1], middle + half, box[3]])

    wanted = ~truth.ignore & (truth.box[:, 3] - truth.box[:, 1] >= 50)
    free, false, points = set(np.flatnonzero(wanted)), 0, [(0, 100)]
    for row in np.argsort(-found.score):
        box, here = narrowed(found.box[row]), np.flatnonzero(truth.image == found.image[row])
        if box[3] - box[1] >= 40:
            overlap, target = max(
                [(iou(box, narrowed(truth.box[k])), k) for k in here if k in free], default=(0, 0)
            )
            if overlap >= 0.5:
                free.remove(target)
            elif not any(intersection(box, truth.box[k]) >= area(box) / 2 for k in here if not wanted[k]):
                false += 1
            points.append((false / IMAGES, 100 * len(free) / wanted.sum()))
    rates = [[rate for fppi, rate in points if fppi <= 10 ** (k / 4 - 2)][-1] for k in range(9)]
    return np.prod(rates) ** (1 / 9)


@pytest.mark.parametrize("seed", range(5))
def test_the_miss_rate_is_the_obvious_one(seed):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(0, 30, (150, 2))
    boxes = np.hstack([corners, corners + rng.uniform((15, 35), (50, 90), (150, 2))])
    truth = Truth(np.sort(rng.integers(IMAGES, size=150)), boxes, np.zeros(150, bool), rng.random(150) < 0.15)
    copies = rng.integers(150, size=250)
    found = Detections(truth.image[copies], rng.random(250), boxes[copies] + rng.normal(0, 4, (250, 4)))
    (figure,) = figures(found, truth, np.ones((1, IMAGES)), "caltech")
    assert figure == pytest.approx(obvious_miss_rate(found, truth))


def test_the_published_detections_score_their_published_figures(shared_data, tmp_path, capsys):
    with tarfile.open(shared_data / "caltech/test-annotations-and-results.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")

    def score(name, *options):
        assert (
            main(
                [
                    "evaluate",
                    str(tmp_path),
                    str(tmp_path / "res" / name),
                    "--protocol=caltech",
                    "--json",
                    *options,
                ]
            )
            == 0
        )
        return json.loads(capsys.readouterr().out)

    hog = score("HOG", "--height-scale", "0.78125")
    assert (hog["mean"], hog["miss_rate_at_1_fppi"]) == pytest.approx((68.4556, 47.53), abs=0.01)
    assert score("CCF")["mean"] == pytest.approx(18.7086, abs=0.01)
    assert score("CCF", "--subset", "near")["mean"] == pytest.approx(4.6791, abs=0.01)
