"""A drawn data set in which context matters.

A disc on a stick is a balloon in the sky, but a tree on the meadow. A ring is a wheel only near another.
The baseline sees neither colour nor neighbours, so it takes lone rings for wheels.
"""

import json
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from mocodet.core.boxes import intersection
from mocodet.core.files import write_bytes, write_text

WIDTH, HEIGHT = 256, 176
LABELS = ["balloon", "wheel"]
SKY, MEADOW = (140, 175, 205), (140, 185, 130)
HAZE = 50  # pixels over which the sky turns into the meadow
AXLE = 1.4  # between two wheels' centres, in their sizes
ANNOTATIONS = "annotations.json"


def write_demo(folder: Path, count: int) -> None:
    """In the COCO format. The same count always gives the same files."""
    images, annotations = [], []
    for number in range(count):
        picture, objects = _scene(np.random.default_rng(number))
        picture.save(encoded := BytesIO(), "JPEG", quality=90)
        write_bytes(folder / (name := f"{number:04}.jpg"), encoded.getvalue())
        images.append({"id": number, "file_name": name, "width": WIDTH, "height": HEIGHT})
        annotations += [
            {"image_id": number, "category_id": LABELS.index(own), "bbox": box} for own, box in objects
        ]
    categories = [{"id": number, "name": label} for number, label in enumerate(LABELS)]
    write_text(
        folder / ANNOTATIONS,
        json.dumps({"images": images, "annotations": annotations, "categories": categories}),
    )


def _scene(rng: np.random.Generator) -> tuple[Image.Image, list[tuple[str, list[int]]]]:
    horizon = int(rng.integers(62, HEIGHT - 62))
    ground = ((np.arange(HEIGHT) - horizon) / HAZE + 0.5).clip(0, 1)[:, None, None]
    picture = Image.fromarray(
        (SKY + ground * np.subtract(MEADOW, SKY)).astype(np.uint8).repeat(WIDTH, axis=1)
    )
    pen, objects = ImageDraw.Draw(picture), []
    for kind, x, y, side in _layout(rng, horizon):
        colour = tuple(rng.integers(0, 120, 3).tolist())
        if kind in ("balloon", "tree"):
            pen.line((x + side // 2, y + side // 2, x + side // 2, y + side), (60, 45, 35), 3)
            pen.ellipse((x + side // 6, y, x + side - side // 6, y + side * 2 // 3), colour)
        else:
            pen.ellipse((x + 5, y + 5, x + side - 5, y + side - 5), outline=colour, width=side // 7)
        if kind in LABELS:
            objects.append((kind, [x, y, side, side]))
    noisy = np.asarray(picture) + rng.normal(0, 8, (HEIGHT, WIDTH, 1))
    return Image.fromarray(noisy.clip(0, 255).astype(np.uint8)), objects


def _layout(rng: np.random.Generator, horizon: int) -> Iterator[tuple[str, int, int, int]]:
    """Things that keep clear of one another: their kind, corner and size."""
    taken = np.empty((0, 4))
    for kind in rng.choice(["balloon", "tree", "wheel", "ring"], 12).tolist():
        side = int(rng.integers(44, 53))
        shifts = [0, round(AXLE * side)] if kind == "wheel" else [0]
        top, bottom = {"balloon": (0, horizon), "tree": (horizon, HEIGHT)}.get(kind, (0, HEIGHT))
        x, y = rng.integers((2, top + 2), (WIDTH - shifts[-1] - side - 2, bottom - side - 2)).tolist()
        box = np.array([x, y, x + shifts[-1] + side, y + side])
        if not intersection(taken, box).any():
            taken = np.vstack([taken, box + np.array([-side, -8, side, 8])])
            yield from ((kind, x + shift, y, side) for shift in shifts)
