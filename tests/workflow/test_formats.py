"""Real data in each format, and real detections."""

import json
import shutil
from pathlib import Path

import pytest
import yaml
from data.exports import voc_xml, write
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from mocodet.cli import main
from mocodet.core.boxes import CORNERS
from mocodet.data.read import read_dataset
from mocodet.workflow.config import Run
from mocodet.workflow.planning.plan import Plan


@pytest.fixture(scope="module")
def exports(shared_data, tmp_path_factory):
    """voc07-mini in three formats, without the difficult boxes, which YOLO cannot mark."""
    dataset, root = read_dataset(shared_data / "voc07-mini"), tmp_path_factory.mktemp("exports")
    labels, files = dataset.labels, {}
    for number, image in enumerate(dataset.images.itertuples(), 1):
        for format in ("voc", "coco", "yolo"):
            (root / format / image.split).mkdir(parents=True, exist_ok=True)
            shutil.copy(dataset.root / image.path, root / format / image.split)
        boxes = dataset.objects.query("image == @image.image")[["label", *CORNERS]].to_numpy().tolist()
        size, stem = (image.width, image.height), f"{image.split}/{image.image}"
        write(root / f"voc/{stem}.xml", voc_xml(boxes, size))
        coco, rows = files.setdefault(image.split, {"info": {}, "images": [], "annotations": []}), ""
        coco["images"].append({"id": number, "file_name": f"{image.image}.jpg"})
        for label, x, y, right, bottom in boxes:
            width, height, category = right - x, bottom - y, labels.index(label)
            ids = {"id": len(coco["annotations"]) + 1, "image_id": number, "category_id": category + 1}
            coco["annotations"].append(
                ids | {"bbox": [x, y, width, height], "area": width * height, "iscrowd": 0}
            )
            shares = (x + width / 2) / size[0], (y + height / 2) / size[1], width / size[0], height / size[1]
            rows += "{} {:.6f} {:.6f} {:.6f} {:.6f}\n".format(category, *shares)
        write(root / f"yolo/{stem}.txt", rows)
    categories = [{"id": number, "name": label} for number, label in enumerate(labels, 1)]
    for split, coco in files.items():
        write(root / f"coco/{split}.json", json.dumps(coco | {"categories": categories}))
    write(root / "yolo/data.yaml", yaml.safe_dump({"names": labels}))
    return root


def test_the_formats_lead_to_the_very_same_jobs(exports, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shared = {"classes": ["car"], "baseline": {"source": "train"}}
    plans = [
        Plan(Run(data={"folder": str(exports / name)}, **shared)).record for name in ("voc", "coco", "yolo")
    ]
    assert plans[0].results(1, 1) == plans[1].results(1, 1) == plans[2].results(1, 1)
    assert len({plan.inputs.dataset for plan in plans}) == 3


def test_evaluate_agrees_with_pycocotools_on_real_detections(exports, shared_data, tmp_path, capsys):
    images, found = sorted(map(str, exports.glob("coco/test/*.jpg")))[:50], str(tmp_path / "found.json")
    model, dataset = f"--model={shared_data}/release5/models/car_final.mat", str(exports / "coco")
    assert main(["detect", *images, model, "--dataset", dataset, "--out", found]) == 0
    assert main(["evaluate", dataset, found, "--protocol=coco", "--classes=car", "--json"]) == 0
    ours = json.loads(capsys.readouterr().out)["mean"]

    truth = COCO(Path(dataset, "test.json"))
    reference = COCOeval(truth, truth.loadRes(found), "bbox")
    reference.params.catIds = truth.getCatIds(["car"])
    reference.evaluate()
    reference.accumulate()
    reference.summarize()
    assert ours == pytest.approx(100 * reference.stats[0], abs=1e-6)
    assert ours > 3
