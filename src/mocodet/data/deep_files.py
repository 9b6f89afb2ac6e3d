"""The stored values of files that Pillow would alter: it keeps 8 bits of a colour, and rescales Netpbm."""

from typing import Any

import numpy as np
from PIL import ExifTags, Image


def deep_pixels(image: Image.Image) -> np.ndarray | None:
    """The 16-bit values of a colour PNG or TIFF, or of a binary PGM or PPM, as they are stored.

    Args:
        image: As `Image.open` returned it; it stays undecoded. For other files, and once Pillow has
            decoded the image and dropped the lower bits, the result is None.

    Example:
        deep_pixels(Image.open("cells.tif"))  # uint16 (row, column, channel)
    """
    file: Any = image
    if not getattr(file, "tile", None):
        return None
    decoder, _, offset, arguments = file.tile[0]
    colour = image.mode in ("RGB", "RGBA")
    if image.format == "PPM" and decoder == "ppm" and arguments[-1] > 255:
        shape = image.height, image.width, len(image.getbands())
        return np.frombuffer(file_content(file), ">u2", np.prod(shape), offset).reshape(shape)
    if image.format == "PNG" and colour and arguments.endswith(";16B"):
        return _decode("png", file)
    if image.format == "TIFF" and colour and 16 in file.tag_v2.get(ExifTags.Base.BitsPerSample, ()):
        pixels = _decode("tiff", file, index=image.tell())
        in_planes = file.tag_v2.get(ExifTags.Base.PlanarConfiguration) == 2
        return np.moveaxis(pixels, 0, 2) if in_planes else pixels
    return None


def _decode(codec: str, file: Any, **options: int) -> np.ndarray:
    import imagecodecs  # few images need it

    try:
        return getattr(imagecodecs, f"{codec}_decode")(file_content(file), **options)
    except (RuntimeError, IndexError) as error:
        raise OSError(error) from error  # as Pillow's decoders do


def file_content(file: Any) -> bytes:
    """The bytes of the file behind a PIL image that is not decoded yet."""
    file.fp.seek(0)
    return file.fp.read()
