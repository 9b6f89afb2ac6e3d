import numpy as np
import pytest

from mocodet.core.rows import Detections, Truth
from mocodet.report.advice import main_cause
from mocodet.report.mistakes import Mistakes

HERE, BESIDE, AWAY, TINY = [0, 0, 40, 40], [24, 0, 64, 40], [90, 90, 130, 130], [0, 0, 9, 9]


def boxes(rows):
    """From rows of image, score and box."""
    images, scores, corners = ([row[k] for row in rows] for k in range(3))
    return Detections(np.array(images, int), np.array(scores, float), np.array(corners, float).reshape(-1, 4))


def mistakes_in(cats, found, candidates=(), as_dogs=()):
    """Each image has one cat, whose box `cats` gives. The threshold is 0.5, and there is no dog."""
    objects = boxes([(image, 1, box) for image, box in enumerate(cats)])
    truth = Truth(objects.image, objects.box, *np.zeros((2, len(cats)), bool))
    return Mistakes.of(
        {"cat": boxes(found), "dog": boxes(as_dogs)},
        {"cat": boxes([*found, *candidates]), "dog": boxes(as_dogs)},
        {"cat": truth, "dog": truth[:0]},
        {"cat": 0.5, "dog": 0.5},
    )


def test_every_object_and_every_believed_box_is_counted_once():
    mistakes = mistakes_in(
        [HERE, HERE, HERE, HERE, TINY],
        found=[(0, 0.9, HERE), (0, 0.8, HERE), (1, 0.5, HERE), (3, 0.9, BESIDE), (4, 0.2, AWAY)],
        candidates=[(2, 0, HERE)],
        as_dogs=[(0, 0.9, HERE), (1, 0.9, HERE), (1, 0.8, HERE), (2, 0.1, HERE)],
    )
    assert mistakes.objects["fate"].tolist() == ["found", "low score", "removed", *["no candidate"] * 2]
    assert mistakes.confusion().tolist() == [[1, 1, 3], [0, 0, 0], [2, 2, 0]]
    assert mistakes.confusions() == [("cat", "dog", 1)]
    assert mistakes.by_size() == [("under 16", [0, 1, 0, 0]), ("32 to 64", [1, 1, 1, 1])]
    assert mistakes.by_class() == [("cat", [1, 2, 1, 1])]
    assert (mistakes.found, mistakes.wrong) == (1, 5)
    assert mistakes.rates(None) == pytest.approx((100 / 6, 20, 200 / 11, 5))
    assert mistakes.rates(0.25)[1] == 40


@pytest.mark.parametrize(
    ("cause", "count", "second", "scene"),
    [
        ("no candidate", 1, HERE, {}),
        ("small", 1, TINY, {}),
        ("removed", 1, HERE, {"candidates": [(1, 0, HERE)]}),
        ("low score", 1, HERE, {"found": [(1, 0.1, HERE)]}),
        ("confused", 2, HERE, {"as_dogs": [(1, 1, HERE)]}),
        ("misplaced", 2, HERE, {"found": [(0, 0.9, BESIDE), (1, 1, BESIDE)]}),
        ("background", 2, HERE, {"found": [(0, 1, AWAY), (1, 1, AWAY)]}),
    ],
)
def test_the_commonest_cause_is_named(cause, count, second, scene):
    mistakes = mistakes_in([HERE, second], **scene | {"found": [(0, 1, HERE), *scene.get("found", [])]})
    named = main_cause(mistakes, ["cat", "dog"])
    assert (named.name, named.mistakes, named.labels) == (cause, count, ["cat"])
    assert named.total == len(mistakes.objects) - mistakes.found + mistakes.wrong


def test_a_class_that_it_never_learned_and_a_detector_without_mistakes():
    assert main_cause(mistakes_in([HERE], []), ["dog"]).name == "untrained"
    assert main_cause(mistakes_in([HERE], [(0, 1, HERE)]), ["cat", "dog"]) is None
