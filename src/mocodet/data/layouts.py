"""The annotation files of each format that `detect --as` writes, laid out as labelling tools import them."""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import yaml

from mocodet.data.entries import Box
from mocodet.data.text import Record

Files = Iterator[tuple[str, str]]  # each one's path and text


class Labelled(NamedTuple):
    file: str  # the image's name
    width: int
    height: int
    boxes: list[Box]

    @property
    def stem(self) -> str:
        return Path(self.file).stem


class Layout(NamedTuple):
    images: str  # their folder
    files: Callable[[Sequence[Labelled], Sequence[str]], Files]  # of the images and the labels


def _yolo(images: Sequence[Labelled], labels: Sequence[str]) -> Files:
    config = {"train": "images", "val": "images", "nc": len(labels), "names": list(labels)}
    yield "data.yaml", yaml.safe_dump(config, allow_unicode=True, sort_keys=False)
    yield "classes.txt", _lines(labels)
    for image in images:
        rows = []
        for label, (x1, y1, x2, y2), *_ in image.boxes:
            x, width = (x1 + x2) / 2 / image.width, (x2 - x1) / image.width
            y, height = (y1 + y2) / 2 / image.height, (y2 - y1) / image.height
            rows.append(f"{labels.index(label)} {x:.8f} {y:.8f} {width:.8f} {height:.8f}")
        yield f"labels/{image.stem}.txt", _lines(rows)


def _coco(images: Sequence[Labelled], labels: Sequence[str]) -> Files:
    listed, annotations = [], []
    for image_id, image in enumerate(images, 1):
        listed.append({"id": image_id, "file_name": image.file, "width": image.width, "height": image.height})
        for label, (x1, y1, x2, y2), *_ in image.boxes:
            width, height = round(x2 - x1, 2), round(y2 - y1, 2)
            annotations.append(
                {
                    "image_id": image_id,
                    "category_id": labels.index(label) + 1,
                    "bbox": [x1, y1, width, height],
                    "area": round(width * height, 2),
                    "segmentation": [],
                    "iscrowd": 0,
                }
            )
    content = {
        "info": {"description": "Detections by mocodet"},
        "licenses": [],
        "categories": [{"id": n, "name": label, "supercategory": ""} for n, label in enumerate(labels, 1)],
        "images": listed,
        "annotations": [{"id": n, **own} for n, own in enumerate(annotations, 1)],
    }
    yield "annotations/instances_default.json", json.dumps(content)


def _voc(images: Sequence[Labelled], labels: Sequence[str]) -> Files:
    yield "classes.txt", _lines(labels)
    yield "ImageSets/Main/default.txt", _lines([image.stem for image in images])  # CVAT asks for a list
    for image in images:
        root = Element("annotation")
        _fill(root, folder="JPEGImages", filename=image.file)
        _fill(SubElement(root, "size"), width=image.width, height=image.height, depth=3)
        for label, (x1, y1, x2, y2), *_ in image.boxes:
            _fill(
                item := SubElement(root, "object"), name=label, pose="Unspecified", truncated=0, difficult=0
            )
            _fill(SubElement(item, "bndbox"), xmin=round(x1 + 1, 2), ymin=round(y1 + 1, 2), xmax=x2, ymax=y2)
        ElementTree.indent(root)
        yield f"Annotations/{image.stem}.xml", ElementTree.tostring(root, "unicode") + "\n"


def _labelme(images: Sequence[Labelled], labels: Sequence[str]) -> Files:
    yield "labels.txt", _lines(labels)
    for image in images:
        shapes: list[Record] = [
            {
                "label": box.label,
                "points": [box.corners[:2], box.corners[2:]],
                "group_id": None,
                "shape_type": "rectangle",
                "flags": {},
            }
            for box in image.boxes
        ]
        content: Record = {
            "version": "5.0.1",
            "flags": {},
            "shapes": shapes,
            "imagePath": image.file,
            "imageData": None,
            "imageHeight": image.height,
            "imageWidth": image.width,
        }
        yield f"{image.stem}.json", json.dumps(content, indent=2)


def _lines(lines: Sequence[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _fill(parent: Element, **children: object) -> None:
    for tag, value in children.items():
        SubElement(parent, tag).text = str(value)


LAYOUTS = {
    "yolo": Layout("images", _yolo),
    "coco": Layout("images", _coco),
    "voc": Layout("JPEGImages", _voc),
    "labelme": Layout(".", _labelme),
}
