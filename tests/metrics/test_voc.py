import numpy as np
import pandas as pd
import pytest
from metrics.scenes import scene

from mocodet.core.boxes import CORNERS, iou
from mocodet.metrics.voc import average_precision, evaluate, match


def devkit_ap(found, boxes, protocol):
    """The devkit's loop, on its 1-based inclusive pixels."""
    taken, hits, misses, curve = set(), 0, 0, []
    positives = int((~boxes["difficult"]).sum())
    truth = list(boxes.itertuples())
    for d in found.sort_values("score", ascending=False).itertuples():
        best, most = None, 0
        for b in (b for b in truth if b.image == d.image):
            pixels = [
                {(x, y) for x in range(r.xmin + 1, r.xmax + 1) for y in range(r.ymin + 1, r.ymax + 1)}
                for r in (d, b)
            ]
            overlap = len(set.intersection(*pixels)) / len(set.union(*pixels))
            if overlap > most:
                best, most = b, overlap
        if most >= 0.5 and best.difficult:
            continue
        if most >= 0.5 and best not in taken:
            taken.add(best)
            hits += 1
        else:
            misses += 1
        curve.append((hits / positives, hits / (hits + misses)))
    recalls = [n / 10 for n in range(11)] if protocol == "voc07" else np.arange(1, positives + 1) / positives
    return 100 * np.mean([max((p for r, p in curve if r >= recall), default=0) for recall in recalls])


@pytest.mark.parametrize("protocol", ["voc07", "voc12"])
@pytest.mark.parametrize("seed", range(15))
def test_agrees_with_the_devkit(seed, protocol):
    found, boxes = scene(seed)
    expected = {
        label: devkit_ap(found[found["label"] == label], boxes[boxes["label"] == label], protocol)
        for label in ("cat", "dog")
    }
    assert evaluate(found, boxes, ["cat", "dog"], protocol) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(5))
def test_tied_scores_do_not_depend_on_row_order(seed):
    found, boxes = scene(seed)
    found = found.assign(score=found["score"].round(1)).drop_duplicates(ignore_index=True)
    shuffled = found.sample(frac=1, random_state=seed)
    assert np.array_equal(match(shuffled, boxes), match(found, boxes)[shuffled.index])
    assert evaluate(shuffled, boxes, ["cat"]) == evaluate(found, boxes, ["cat"])


@pytest.mark.parametrize("protocol", ["voc07", "voc12"])
def test_weights_are_repetitions(protocol):
    rng = np.random.default_rng(0)
    scores, outcomes, weights = rng.random(200), rng.integers(-1, 2, 200), rng.integers(0, 4, 200)
    repeated = average_precision(scores.repeat(weights), outcomes.repeat(weights), 150, protocol)
    assert average_precision(scores, outcomes, 150, protocol, weights) == pytest.approx(repeated)


def test_images_may_be_numbers():
    found, boxes = scene(0)
    numbered = (
        table.assign(image=table["image"].map(lambda name: sum(name.encode()))) for table in (found, boxes)
    )
    assert np.array_equal(match(*numbered), match(found, boxes))


def test_a_crowd_region_absorbs_only_false_detections():
    boxes = pd.DataFrame([(0, 0, 50, 50), (0, 0, 9, 9)], columns=CORNERS).assign(
        image=0, ignore=[True, False]
    )
    corners = [(0, 0, 9, 9), (20, 20, 25, 25), (0, 0, 50, 50), (45, 45, 60, 60)]
    found = pd.DataFrame(corners, columns=CORNERS).assign(image=0, score=1.0)
    assert list(match(found, boxes)) == [1, -1, -1, 0]


def test_a_recall_of_three_tenths_counts():
    assert average_precision([3, 2, 1], [1, 1, 1], 10) == pytest.approx(400 / 11)


def test_no_detections_score_zero_and_no_boxes_are_undefined():
    found, boxes = scene(0)
    assert evaluate(found[:0], boxes, ["cat"]) == {"cat": 0}
    assert np.isnan(evaluate(found, boxes[:0], ["cat"])["cat"])


def test_overlap_broadcasts():
    boxes = np.array([[0, 0, 2, 2], [1, 0, 3, 2], [5, 5, 5, 5]])
    np.testing.assert_allclose(iou(boxes[:, None], boxes), [[1, 1 / 3, 0], [1 / 3, 1, 0], [0, 0, 0]])
