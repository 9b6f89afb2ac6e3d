import numpy as np
import pytest

from mocodet.core.rows import Detections
from mocodet.features.working_size import WorkingSize


@pytest.mark.parametrize(
    ("sides", "megapixels", "expected"),
    [
        ([100], 0.2, WorkingSize(1, whole=1.75)),
        ([100, 20], 0.2, WorkingSize(2, whole=1.75)),
        ([3], 0.2, WorkingSize(4, whole=4)),
        ([50], 2, WorkingSize(1, whole=2.5)),
        ([1500], 12, WorkingSize(1, 0.25, np.sqrt(0.25 / 12), whole=1.75)),
        ([1500, 200], 12, WorkingSize(1, 1.25, np.sqrt(1.25 / 12), whole=1.75)),
        ([50], 50, WorkingSize(1, whole=1.75)),
        ([24], 12, WorkingSize(1.75, whole=1.75)),
        ([128], 48, WorkingSize(1, 12, 0.5, whole=1.75)),
    ],
)
def test_it_follows_the_class_with_the_smallest_objects(sides, megapixels, expected):
    assert (
        WorkingSize.suiting([np.full(9, side) for side in sides], [np.full(9, megapixels)] * len(sides), 8)
        == expected
    )


@pytest.mark.parametrize(
    ("working", "shape"), [(WorkingSize(2), (400, 600)), (WorkingSize(2, 0.015), (100, 150))]
)
def test_boxes_go_there_and_back(working, shape):
    image, box = np.zeros((200, 300, 3), np.uint8), np.float32([[40, 20, 300, 100]])
    image[20:100, 40:] = 255
    picture = working(image)
    y, x = np.nonzero(picture.pixels[..., 0] > 127)
    assert picture.pixels.shape[:2] == shape
    assert picture.placed(box).tolist() == [[x.min(), y.min(), x.max() + 1, y.max() + 1]]
    np.testing.assert_array_equal(
        picture.restored(Detections(np.zeros(1), np.zeros(1), picture.placed(box))).box, box
    )
