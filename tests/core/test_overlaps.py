import naive
import numpy as np
import pytest

from mocodet.core.boxes import intersection
from mocodet.core.nms import suppress
from mocodet.core.overlaps import overlapping
from mocodet.core.rows import Detections


def scattered(rng, count):
    """Mostly small boxes, some empty and some that span the image."""
    corners = rng.integers(-20, 150, (count, 2))
    sides = rng.integers(0, 15, (count, 2)) * rng.choice([1, 12], (count, 1), p=[0.9, 0.1])
    return Detections(rng.integers(0, 3, count), rng.random(count), np.hstack([corners, corners + sides]))


@pytest.mark.parametrize("counts", [(0, 0), (0, 5), (5, 0), (400, 300)])
def test_the_overlapping_pairs_are_those_among_all_pairs(counts):
    left, right = (scattered(np.random.default_rng(count), count) for count in counts)
    expected = (intersection(left.box[:, None], right.box) > 0) & (left.image[:, None] == right.image)
    np.testing.assert_array_equal(overlapping(left, right), np.nonzero(expected))


@pytest.mark.parametrize(("iou", "overlap"), [(True, 0.05), (False, 0.5)])
def test_suppression_finds_its_rivals_across_a_wide_image(iou, overlap):
    found = scattered(np.random.default_rng(0), 300)
    boxes = found.box + np.array([0, 0, 1, 1])
    expected = naive.suppress(boxes, found.score, overlap, iou)
    assert suppress(boxes, found.score, overlap, iou=iou).tolist() == expected


def test_boxes_of_one_group_do_not_suppress_each_other():
    boxes, scores = np.tile([0, 0, 9, 9], (3, 1)), np.array([3, 2, 1])
    assert suppress(boxes, scores, 0.5, iou=True, groups=np.array([7, 8, 7])).tolist() == [0, 2]
