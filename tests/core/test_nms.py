import naive
import numpy as np
import pytest

from mocodet.core.nms import suppress


@pytest.mark.parametrize("iou", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_suppression_is_the_obvious_one(seed, iou):
    rng = np.random.default_rng(seed)
    corners = rng.integers(0, 12, (6 * seed, 2))
    boxes, scores = (
        np.hstack([corners, corners + rng.integers(1, 8, corners.shape)]),
        rng.integers(0, 9, 6 * seed),
    )
    expected = naive.suppress(boxes, scores, 0.5, iou)
    assert suppress(boxes, scores, 0.5, iou=iou).tolist() == expected
    assert (
        suppress(boxes + np.array([1, 1, 0, 0]), scores, 0.5, iou=iou, inclusive=True, limit=3).tolist()
        == expected[:3]
    )
