import numpy as np

from mocodet.core.rows import Detections, Truth
from mocodet.report.faults import unlabelled
from mocodet.report.gallery import gallery

HERE, BESIDE, AWAY = [0, 0, 10, 10], [6, 0, 16, 10], [50, 50, 60, 60]


def truth_in(images):
    return Truth(
        np.array(images), np.tile(np.array(HERE, float), (len(images), 1)), *np.zeros((2, len(images)), bool)
    )


def found(*rows):
    """Best first."""
    images, boxes = zip(*rows, strict=True)
    return Detections(np.array(images), -np.arange(len(rows), dtype=float), np.array(boxes, float))


def test_each_case_is_on_its_shelf():
    truths = {"cat": truth_in([0, 1, 2, 3, 4]), "dog": truth_in([5])}
    before = found((0, HERE), (1, HERE), (6, AWAY), (7, AWAY), (5, HERE), (2, HERE))
    after = found((0, HERE), (2, HERE), (3, BESIDE), (5, HERE), (7, AWAY), (1, HERE))
    shelves = gallery({"cat": before}, {"cat": after}, truths, "voc07")
    assert [[case.image for case in cases] for _, cases in shelves.values()] == [
        [2],
        [6],
        [1],
        [3],
        [3],
        [5],
        [7],
        [1, 3, 4],
    ]


def test_a_confident_detection_away_from_all_labels_is_a_likely_missing_label():
    detections = found((0, HERE), (9, HERE), (0, BESIDE), (1, HERE), (8, HERE), (2, HERE))
    assert unlabelled(detections, truth_in([0, 1, 2])).image.tolist() == [9]
