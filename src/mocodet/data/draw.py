"""Pictures of a data set's boxes, to check by eye that they were read correctly."""

from colorsys import hsv_to_rgb
from io import BytesIO
from pathlib import Path

import pandas as pd
from matplotlib import get_data_path
from PIL import Image, ImageDraw, ImageFont

from mocodet.data.dataset import Dataset
from mocodet.data.images import load_image
from mocodet.files import write_bytes
from mocodet.metrics.overlap import CORNERS

MAX_SIDE = 1600
_FONT = Path(get_data_path()) / "fonts" / "ttf" / "DejaVuSans.ttf"  # knows more alphabets than Pillow's
_GOLDEN = 0.618  # a step in hue that keeps any number of colours apart


def draw_dataset(dataset: Dataset, folder: Path) -> None:
    """Write `<image>.boxes.jpg` for every image: a name that no annotation file matches."""
    colours = {
        label: tuple(round(255 * channel) for channel in hsv_to_rgb(n * _GOLDEN % 1, 0.7, 1))
        for n, label in enumerate(dataset.labels)
    }
    font = ImageFont.truetype(_FONT, 13)
    rows = dataset.boxes.groupby("image").indices
    for image in dataset.images.itertuples():
        picture = Image.fromarray(load_image(dataset.root / image.path, image.upright))
        picture.thumbnail((MAX_SIDE, MAX_SIDE))
        boxes = dataset.boxes.iloc[rows.get(image.image, [])].copy()
        boxes[CORNERS] *= picture.width / image.width
        _draw_boxes(picture, boxes, colours, font)
        encoded = BytesIO()  # Pillow's own writing does not notice a disk that fills up
        picture.save(encoded, "JPEG", quality=90)
        write_bytes(folder / f"{image.image}.boxes.jpg", encoded.getvalue())


def _draw_boxes(
    picture: Image.Image,
    boxes: pd.DataFrame,
    colours: dict[str, tuple[int, ...]],
    font: ImageFont.FreeTypeFont,
) -> None:
    pen = ImageDraw.Draw(picture)
    for box in boxes.itertuples():
        text = box.label + " (difficult)" * box.difficult + " (crowd)" * box.ignore
        pen.rectangle((box.xmin, box.ymin, box.xmax, box.ymax), outline=colours[box.label], width=2)
        pen.text(
            (box.xmin + 4, box.ymin + 3), text, colours[box.label], font, stroke_width=2, stroke_fill="black"
        )
