"""A report's pictures, as data URLs: pieces of photographs, filters and response maps."""

from base64 import b64encode
from collections.abc import Sequence
from io import BytesIO

import numpy as np
from matplotlib import colormaps
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter

from mocodet.moco.public import ResponseMaps
from mocodet.settings import Lattice

THUMBNAIL, MAP_WIDTH = 180, 320
COLOURS = {True: "#00e08a", False: "#ff4d5e", None: "#ffd23f"}


def data_url(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{b64encode(content).decode()}"


def crop(pixels: np.ndarray, box: np.ndarray, right: bool | None, labelled: np.ndarray) -> str:
    """A square around a box, with the labelled boxes in white."""
    size = np.array(pixels.shape[1::-1])
    side = min(max(2.2 * (box[2:] - box[:2]).max(), 16), size.max())
    spare = size - side
    corner = np.tile(
        ((box[:2] + box[2:] - side) / 2).clip(np.minimum(spare / 2, 0), np.maximum(spare, spare / 2)), 2
    )
    window = (corner + np.array([0, 0, side, side])).round().tolist()
    picture = Image.fromarray(pixels).crop(window).resize((THUMBNAIL, THUMBNAIL))
    pen = ImageDraw.Draw(picture)
    for own, colour, width in [*((own, "white", 1) for own in labelled), (box, COLOURS[right], 2)]:
        pen.rectangle(((own - corner) * THUMBNAIL / side).tolist(), outline=colour, width=width)
    return _encoded(picture, "jpeg")


def photograph(pixels: np.ndarray) -> str:
    picture = Image.fromarray(pixels)
    picture.thumbnail((MAP_WIDTH, MAP_WIDTH))
    return _encoded(picture, "jpeg")


def heat(maps: Sequence[ResponseMaps], level: int, size: np.ndarray) -> list[str]:
    """The same smoothed level of several maps, on one scale, over an image of `size`: height and width."""
    levels, lattice = np.array([own.levels[level] for own in maps], float), Lattice()
    grey = gaussian_filter(levels, lattice.sigma, radius=lattice.kernel // 2, axes=(1, 2))
    zoom = min(MAP_WIDTH / size.max(), 1)
    for axis, length in enumerate(size, 1):
        cells = np.arange(max(round(length * zoom), 1)) / zoom / maps[0].pitch[level]
        grey = grey.take(np.rint(cells).astype(int), axis=axis, mode="clip")
    colours = colormaps["magma"](np.sqrt(grey / grey.max(initial=1)), bytes=True)[..., :3]
    return [_encoded(Image.fromarray(own), "png") for own in colours]


def drawing(pixels: np.ndarray) -> str:
    return _encoded(Image.fromarray(pixels), "jpeg")


def _encoded(picture: Image.Image, kind: str) -> str:
    picture.save(content := BytesIO(), kind, quality=80)
    return data_url(content.getvalue(), kind)
