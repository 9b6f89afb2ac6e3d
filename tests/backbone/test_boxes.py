import numpy as np
import pytest
from synthetic import candidates_at

from mocodet.core.grids import Grid
from mocodet.features.backbone.pooling import REGIONS, pool
from mocodet.stages.borrowing import BorrowingSettings, widened


@pytest.mark.parametrize("seed", range(3))
def test_pooling_is_the_mean_of_the_enlarged_map(seed):
    rng = np.random.default_rng(seed)
    cells = rng.integers(-127, 128, (4, 6, 3)).astype(np.int8)
    pixels, corner = cells.repeat(150, 0).repeat(100, 1), 30 * rng.integers(0, 10, 2)
    box = np.array([*corner, *corner + 30 * rng.integers(1, 11, 2)])
    pooled = pool(cells, box[None] / 600, np.array([False])).reshape(len(REGIONS), 3)
    for region, mean in zip(REGIONS, pooled, strict=True):
        x0, y0, x1, y1 = (
            np.rint(np.tile(box[:2], 2) + region * np.tile(box[2:] - box[:2], 2)).astype(int).clip(0, 600)
        )
        inside = pixels[y0:y1, x0:x1].reshape(-1, 3)
        np.testing.assert_allclose(mean, inside.sum(axis=0) / max(len(inside), 1), atol=0.501)


def test_a_mirrored_box_sees_the_mirrored_map():
    cells = np.random.default_rng(0).integers(-127, 128, (5, 7, 2)).astype(np.int8)
    left = pool(cells, np.array([[0.1, 0.2, 0.5, 0.9]]), np.array([True]))
    right = pool(cells[:, ::-1], np.array([[0.5, 0.2, 0.9, 0.9]]), np.array([False]))
    np.testing.assert_allclose(left, right, atol=1)


def test_a_class_that_seems_present_borrows_the_best_boxes_that_it_lacks():
    def table(boxes, scores):
        columns = {
            "box": np.float32(boxes),
            "score": np.float32(scores),
            "features": np.ones((len(boxes), 5), np.float32),
        }
        return candidates_at([(0, 0, 0)] * len(boxes), **columns), Grid(
            np.array([100, 100]), np.array([2.0, 4, 8])
        )

    cat = table([[0, 0, 40, 40]], [0])
    dog = table(
        [[1, 1, 40, 40], [50, 50, 86, 86], [50, 50, 87, 87], [0, 60, 20, 80], [60, 0, 80, 20]],
        [5, 4, 3, 2, 1],
    )
    cats, dogs = widened([cat, dog], np.array([100, 100]), np.array([0.9, 0.1]), BorrowingSettings(boxes=2))
    assert cats.box.tolist() == [[0, 0, 40, 40], [50, 50, 86, 86], [0, 60, 20, 80]]
    assert cats.component.tolist() == [1, 0, 0]
    assert cats.cell[1:].tolist() == [[1, 17, 17], [0, 35, 5]]
    assert (cats.score[1:] < -1).all()
    np.testing.assert_array_equal(dogs.box, dog[0].box)
