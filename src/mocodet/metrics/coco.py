"""COCO's average precision, through faster-coco-eval."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from faster_coco_eval import COCO, COCOeval_faster

from mocodet.core.boxes import CORNERS


def evaluate(detections: pd.DataFrame, boxes: pd.DataFrame, labels: Iterable[str]) -> dict[str, float]:
    """Each label's AP in percent, averaged over overlaps 0.5 to 0.95, for 100 detections an image.

    COCO has no `difficult`, so such boxes count as crowd regions. A label without a box that counts gets NaN.
    """
    images = pd.Index(sorted({*boxes["image"].unique(), *detections["image"].unique()}))
    ordered = detections.sort_values(CORNERS)  # equal scores are taken in the order of the rows
    crowd = boxes["difficult"] | boxes["ignore"]
    return {
        label: _average_precision(
            ordered[ordered["label"] == label].assign(iscrowd=0),
            boxes.assign(iscrowd=crowd.astype(int), score=1.0)[boxes["label"] == label],
            images,
        )
        for label in labels
    }


def _average_precision(found: pd.DataFrame, truth: pd.DataFrame, images: pd.Index) -> float:
    if truth["iscrowd"].all():
        return float("nan")
    if found.empty:
        return 0.0
    evaluation = COCOeval_faster(_as_coco(truth, images), _as_coco(found, images), "bbox")
    evaluation.params.areaRng, evaluation.params.areaRngLbl = [[0, np.inf]], ["all"]
    evaluation.params.maxDets = [100]
    evaluation.evaluate()
    evaluation.accumulate()
    return float(100 * evaluation.eval["precision"].mean())


def _as_coco(table: pd.DataFrame, images: pd.Index) -> Any:
    rows = zip(
        images.get_indexer(table["image"]).tolist(),
        table[CORNERS].to_numpy(float).tolist(),
        table["score"].tolist(),
        table["iscrowd"].tolist(),
        strict=True,
    )
    annotations = [
        {
            "id": n,  # from 1, as a match with id 0 reads as no match
            "image_id": image,
            "category_id": 1,
            "bbox": [x1, y1, x2 - x1, y2 - y1],
            "area": (x2 - x1) * (y2 - y1),
            "score": score,
            "iscrowd": crowd,
        }
        for n, (image, (x1, y1, x2, y2), score, crowd) in enumerate(rows, 1)
    ]
    listed = [{"id": n} for n in range(len(images))]
    return COCO({"images": listed, "categories": [{"id": 1}], "annotations": annotations})
