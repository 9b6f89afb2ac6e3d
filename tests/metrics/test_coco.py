import numpy as np
import pandas as pd
import pytest
from metrics.scenes import scene
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from mocodet.core.boxes import CORNERS
from mocodet.data.read import read_dataset
from mocodet.metrics.coco import evaluate


def pycocotools_ap(found, boxes, labels):
    images = sorted({*boxes["image"], *found["image"]})

    def record(row):
        bbox = [row.xmin, row.ymin, row.xmax - row.xmin, row.ymax - row.ymin]
        ids = {"image_id": images.index(row.image), "category_id": labels.index(row.label)}
        return ids | {"bbox": bbox, "area": bbox[2] * bbox[3]}

    truth = COCO()
    truth.dataset = {
        "info": {},
        "images": [{"id": n} for n in range(len(images))],
        "categories": [{"id": n} for n in range(len(labels))],
        "annotations": [
            record(row) | {"id": n, "iscrowd": int(row.difficult or row.ignore)}
            for n, row in enumerate(boxes.itertuples(), 1)
        ],
    }
    truth.createIndex()
    evaluation = COCOeval(
        truth, truth.loadRes([record(r) | {"score": r.score} for r in found.itertuples()]), "bbox"
    )
    evaluation.evaluate()
    evaluation.accumulate()
    return dict(zip(labels, 100 * evaluation.eval["precision"][..., 0, -1].mean(axis=(0, 1)), strict=True))


@pytest.mark.parametrize("seed", range(4))
def test_agrees_with_pycocotools(seed):
    found, boxes = scene(seed)
    expected = pycocotools_ap(found, boxes, ["cat", "dog"])
    assert evaluate(found, boxes, ["cat", "dog"]) == pytest.approx(expected)


def test_agrees_with_pycocotools_on_dense_real_boxes(shared_data):
    dataset = read_dataset(shared_data / "real-sets/bccd")
    rng = np.random.default_rng(0)
    found = pd.concat([dataset.boxes] * 8)  # more than 100 in some images
    found = found.assign(score=rng.random(len(found)))
    found[CORNERS] += rng.uniform(-12, 12, (len(found), 4))
    expected = pycocotools_ap(found, dataset.boxes, dataset.labels)
    assert evaluate(found, dataset.boxes, dataset.labels) == pytest.approx(expected)


def test_tied_scores_do_not_depend_on_row_order():
    found, boxes = scene(0)
    found["score"] = 1.0
    assert evaluate(found[::-1], boxes, ["cat"]) == evaluate(found, boxes, ["cat"])


def test_no_detections_score_zero_and_no_boxes_are_undefined():
    found, boxes = scene(0)
    result = evaluate(found[:0], boxes, ["cat", "cow"])
    assert result == pytest.approx({"cat": 0, "cow": np.nan}, nan_ok=True)
