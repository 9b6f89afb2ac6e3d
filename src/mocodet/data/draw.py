"""Pictures with boxes: a data set's, to check by eye that they were read correctly, or a detector's."""

from colorsys import hsv_to_rgb
from functools import cache
from importlib.metadata import distribution
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw, ImageFont

from mocodet.core.boxes import CORNERS
from mocodet.core.files import write_bytes
from mocodet.data import DRAWING_SUFFIX
from mocodet.data.dataset import Dataset
from mocodet.data.images import load_image

MAX_SIDE = 1600
# It knows more alphabets than Pillow's. Importing matplotlib is slow, and warns if the home is read-only.
_FONT = Path(str(distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf")))
_GOLDEN = 0.618  # a step in hue that keeps any number of colours apart


def draw_dataset(dataset: Dataset, folder: Path) -> None:
    rows, labels = dataset.boxes.groupby("image").indices, dataset.labels
    for image in dataset.images.itertuples():
        boxes = dataset.boxes.iloc[rows.get(image.image, [])]
        remarks = [" (difficult)" * box.difficult + " (crowd)" * box.ignore for box in boxes.itertuples()]
        pixels = load_image(dataset.root / image.path, image.upright)
        write_bytes(folder / f"{image.image}{DRAWING_SUFFIX}", as_jpeg(drawn(pixels, boxes, remarks, labels)))


def drawn(pixels: np.ndarray, boxes: pd.DataFrame, remarks: list[str], labels: list[str]) -> Image.Image:
    """A picture in which each box has its label and a remark. `labels` decides the colours."""
    picture = Image.fromarray(pixels)
    picture.thumbnail((MAX_SIDE, MAX_SIDE))
    pen, corners = ImageDraw.Draw(picture), boxes[CORNERS].to_numpy() * picture.width / pixels.shape[1]
    for label, remark, box in zip(boxes["label"], remarks, corners.tolist(), strict=True):
        colour = tuple(round(255 * own) for own in hsv_to_rgb(labels.index(label) * _GOLDEN % 1, 0.7, 1))
        pen.rectangle(box, outline=colour, width=2)
        pen.text(
            (box[0] + 4, box[1] + 3), label + remark, colour, _font(), stroke_width=2, stroke_fill="black"
        )
    return picture


def as_jpeg(picture: Image.Image) -> bytes:
    picture.save(encoded := BytesIO(), "JPEG", quality=90)  # Pillow's own writing misses a full disk
    return encoded.getvalue()


@cache
def _font() -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(_FONT, 13)
