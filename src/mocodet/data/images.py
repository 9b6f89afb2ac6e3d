"""Decoding, inspecting and naming images."""

import hashlib
import os
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from mocodet.core.errors import InputError
from mocodet.core.files import StrPath
from mocodet.data import seq
from mocodet.data.deep_files import deep_pixels, file_content
from mocodet.data.depth import to_uint8

MAX_PIXELS = 150_000_000
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp", ".avif", ".gif", ".ppm", ".pgm"}
)
_TOO_LARGE = f"the image has more than {MAX_PIXELS // 10**6} megapixels; scale it down"
_END_OF_JPEG = b"\xff\xd9"
_PNG_METADATA = (b"eXIf", b"Raw profile type exif", b"XML:com.adobe.xmp")  # where an orientation may be
_IGNORE_PILLOW = ("ignore", None, Warning, re.compile(r"PIL\."), 0)  # an entry of `warnings.filters`

ImageSource = StrPath | Image.Image | np.ndarray


@dataclass(frozen=True)
class ImageInfo:
    size: tuple[int, int]  # width and height as stored
    sideways: bool  # whether the EXIF orientation swaps them
    digest: str

    @property
    def upright_size(self) -> tuple[int, int]:
        """Width and height once the EXIF orientation is applied."""
        return self.size[::-1] if self.sideways else self.size


def load_image(source: ImageSource, upright: bool = True) -> np.ndarray:
    """A file, PIL image or array as C-contiguous uint8 RGB (H, W, 3). Transparency is dropped.

    Pixels of more than 8 bits are scaled by `depth.to_uint8`, whatever holds them.

    Args:
        source: An array is (H, W) or (H, W, channels).
        upright: Whether to apply the EXIF orientation.

    Example:
        load_image("photo.jpg").shape  # (375, 500, 3)
    """
    if isinstance(source, np.ndarray):
        return _array_to_rgb(source)
    if isinstance(source, Image.Image):
        with _without_pillow_warnings():
            return _image_to_rgb(source, upright)
    with _opened(Path(source)) as image:
        return _image_to_rgb(image, upright)


def inspect_image(path: Path) -> ImageInfo:
    """Measure and hash an image, and check that it is whole, without decoding it where possible."""
    with _opened(path) as image:
        content = _content(path)
        digest = hashlib.sha256(content).hexdigest()[:32]
        if image.format == "PNG" and not any(mark in content for mark in _PNG_METADATA):
            image.verify()  # asking for its EXIF would decode it
            return ImageInfo(image.size, False, digest)
        if not (image.format in ("JPEG", "MPO") and content.endswith(_END_OF_JPEG)):
            image.load()
        if image.mode == "F":
            _array_to_rgb(np.asarray(image))  # only floating point can hold values that are refused
        return ImageInfo(image.size, image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8), digest)


def image_names(paths: Iterable[StrPath]) -> list[str]:
    """Each file's stem, or its relative path where stems collide.

    Absolute paths are taken relative to the folder that holds them all.
    """
    files = [Path(path) for path in paths]
    stems = Counter(file.stem for file in set(files))
    folders = {file.parent for file in files if file.is_absolute()}
    base = os.path.commonpath(folders) if folders else ""
    files = [file.relative_to(base) if file.is_absolute() else file for file in files]
    return [file.stem if stems[file.stem] == 1 else file.as_posix() for file in files]


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    """Open an image. Whatever goes wrong with it, in the block too, becomes an InputError."""
    try:
        with _without_pillow_warnings(), _open(path) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            try:
                yield image
            except InputError as error:  # about the pixels, which do not know their file
                raise InputError(f"{path}: {error}") from None
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(f"{path}: {_TOO_LARGE}") from None
    except UnidentifiedImageError:
        raise InputError(f"{path}: not an image in a known format") from None
    except (OSError, SyntaxError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot read the image: {cause}") from None


@contextmanager
def _without_pillow_warnings() -> Iterator[None]:
    """Pillow warns of large images and of odd EXIF blocks; neither is for the user to act on.

    `catch_warnings` restores the list that it found, which in threads may hold another thread's filter.
    So each block adds one entry, and takes that one out again.
    """
    filters: Any = warnings.filters
    filters.insert(0, _IGNORE_PILLOW)
    try:
        yield
    finally:
        with suppress(ValueError):  # the filters were reset meanwhile
            filters.remove(_IGNORE_PILLOW)


def _content(path: Path) -> bytes:
    frame = seq.frame_number(path)
    return path.read_bytes() if frame is None else seq.open_video(path.parent).frame(frame)


def _open(path: Path) -> Image.Image:
    if seq.frame_number(path) is None:
        return Image.open(path)
    video = seq.open_video(path.parent)
    if video.channels is None:
        return Image.open(BytesIO(_content(path)))
    mode, order = ("L", "L") if video.channels == 1 else ("RGB", "BGR")
    return Image.frombytes(mode, video.size, _content(path), "raw", order)


def _image_to_rgb(image: Image.Image, upright: bool) -> np.ndarray:
    if (stored := deep_pixels(image)) is not None:
        upright = upright or image.format == "TIFF"  # Pillow turns every TIFF as it decodes it
        image = _with_orientation(Image.fromarray(_array_to_rgb(stored)), image)
    if upright:
        image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):  # deep grey, which Pillow's conversion would clip at 255
        return _array_to_rgb(np.asarray(image))
    return np.array(image if image.mode == "RGB" else image.convert("RGB"))


def _with_orientation(image: Image.Image, original: Image.Image) -> Image.Image:
    """Asking a PNG for its EXIF may decode it, so a second copy is asked."""
    with Image.open(BytesIO(file_content(original))) as copy:
        image.getexif()[ExifTags.Base.Orientation] = copy.getexif().get(ExifTags.Base.Orientation, 1)
    return image


def _array_to_rgb(array: np.ndarray) -> np.ndarray:
    pixels = array[..., None] if array.ndim == 2 else array
    if pixels.ndim != 3 or pixels.shape[2] > 4 or not pixels.size:
        raise InputError(f"an image array has the shape (height, width[, channels]), not {array.shape}")
    if pixels.shape[0] * pixels.shape[1] > MAX_PIXELS:
        raise InputError(_TOO_LARGE)
    pixels = to_uint8(pixels[..., : 3 if pixels.shape[2] >= 3 else 1])
    return np.ascontiguousarray(pixels if pixels.shape[2] == 3 else pixels.repeat(3, axis=2))
