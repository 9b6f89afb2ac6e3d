"""`detect --as` against a reader that is not ours."""

import numpy as np
import pandas as pd
import pytest
from data.exports import IMAGES, LABELS, photos

from mocodet.core.boxes import CORNERS
from mocodet.data.prelabels import write_prelabels

pytestmark = pytest.mark.slow

PLACES = {
    "yolo": ["images", "labels", "data.yaml"],
    "pascal_voc": ["JPEGImages", "Annotations"],
    "coco": ["images", "annotations/instances_default.json"],
}


@pytest.mark.parametrize("format", PLACES)
def test_supervision_reads_the_same_boxes(tmp_path, format):
    import supervision

    images = [
        (name, tmp_path / "images" / file, pd.DataFrame(boxes, columns=["label", *CORNERS]))
        for name, (file, _, boxes) in zip(IMAGES, photos(tmp_path), strict=True)
    ]
    write_prelabels(images, LABELS, format.removeprefix("pascal_"), tmp_path / "out")
    read = getattr(supervision.DetectionDataset, f"from_{format}")
    dataset = read(*(str(tmp_path / "out" / place) for place in PLACES[format]))
    theirs = {path.rpartition("/")[2]: found for path, found in dataset.annotations.items()}
    assert len(theirs) == len(images)
    for _, path, ours in images:
        found = theirs[path.name]
        assert [dataset.classes[n] for n in found.class_id] == list(ours["label"])
        np.testing.assert_allclose(found.xyxy, ours[CORNERS].to_numpy(float), atol=0.01)
