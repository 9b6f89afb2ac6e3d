"""Skies of any size with the demo's balloons in them, and counting the ones that were found."""

import json

import numpy as np
from PIL import Image, ImageDraw

from mocodet.core.boxes import CORNERS, iou
from mocodet.data.demo import SKY


def spread(size, columns, rows, side=48, seed=0):
    """Boxes of about this side, each somewhere in its own cell of a grid over a width and height."""
    rng, cell = np.random.default_rng(seed), np.divide(size, (columns, rows))
    sides = np.rint(side * rng.uniform(0.92, 1.08, (columns * rows, 1)))
    places = np.indices((columns, rows)).reshape(2, -1).T * cell
    corners = np.rint(places + 2 + rng.random(places.shape) * (cell - sides - 4))
    return np.hstack([corners, corners + sides]).astype(int)


def sky(size, boxes, seed=0):
    """The pixels of a sky of this width and height, with a balloon in each box."""
    rng, picture = np.random.default_rng(seed), Image.new("RGB", size, SKY)
    pen = ImageDraw.Draw(picture)
    for x, y, right, _ in np.asarray(boxes).tolist():
        side, colour = right - x, tuple(rng.integers(0, 120, 3).tolist())
        pen.line((x + side // 2, y + side // 2, x + side // 2, y + side), (60, 45, 35), max(side // 16, 2))
        pen.ellipse((x + side // 6, y, x + side - side // 6, y + side * 2 // 3), colour)
    pixels = np.array(picture)
    for row in pixels:
        row[:] = (row + rng.normal(0, 8, (len(row), 1))).clip(0, 255)
    return pixels


def hits(found, boxes):
    """For each box, how many of a table's balloons lie on it."""
    balloons = found[found["label"] == "balloon"][CORNERS].to_numpy()
    return (iou(np.asarray(boxes)[:, None], balloons) >= 0.5).sum(axis=1)


def write_skies(folder, size, layouts):
    """A data set in the COCO format, with an image for each array of boxes."""
    folder.mkdir(parents=True)
    images, annotations = [], []
    for number, boxes in enumerate(layouts):
        Image.fromarray(sky(size, boxes, number)).save(folder / f"{number}.jpg", quality=90)
        images.append({"id": number, "file_name": f"{number}.jpg", "width": size[0], "height": size[1]})
        annotations += [
            {"image_id": number, "category_id": 0, "bbox": [x, y, right - x, bottom - y]}
            for x, y, right, bottom in boxes.tolist()
        ]
    content = {"images": images, "annotations": annotations, "categories": [{"id": 0, "name": "balloon"}]}
    (folder / "annotations.json").write_text(json.dumps(content))
