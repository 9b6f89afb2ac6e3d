"""Decoding, inspecting and naming images."""

import hashlib
import os
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from mocodet.core.errors import InputError
from mocodet.core.files import StrPath
from mocodet.data import seq

MAX_PIXELS = 150_000_000
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp", ".avif", ".gif", ".ppm", ".pgm"}
)
_TOO_LARGE = f"the image has more than {MAX_PIXELS // 10**6} megapixels; scale it down"
_END_OF_JPEG = b"\xff\xd9"
_PNG_METADATA = (b"eXIf", b"Raw profile type exif", b"XML:com.adobe.xmp")  # where an orientation may be

ImageSource = StrPath | Image.Image | np.ndarray


@dataclass(frozen=True)
class ImageInfo:
    size: tuple[int, int]  # width and height as stored
    sideways: bool  # whether the EXIF orientation swaps them
    digest: str


def load_image(source: ImageSource, upright: bool = True) -> np.ndarray:
    """A file, PIL image or array as C-contiguous uint8 RGB (H, W, 3). Transparency is dropped.

    `upright` applies the EXIF orientation. An array holds 0..255, 0..65535 if it is uint16,
    or 0..1 if it is boolean or floating point with no larger value.
    """
    if isinstance(source, np.ndarray):
        return _array_to_rgb(source)
    if isinstance(source, Image.Image):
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
        # Pillow warns of large images and of odd EXIF blocks; neither is for the user to act on.
        with warnings.catch_warnings(action="ignore"), _open(path) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield image
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(f"{path}: {_TOO_LARGE}") from None
    except UnidentifiedImageError:
        raise InputError(f"{path}: not an image in a known format") from None
    except (OSError, SyntaxError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot read the image: {cause}") from None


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
    if upright:
        image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):  # 16-bit grey, which Pillow's conversion would clip at 255
        return _array_to_rgb(np.asarray(image).clip(0, 65535).astype(np.uint16))
    if image.mode == "F":
        return _array_to_rgb(np.asarray(image))
    return np.array(image if image.mode == "RGB" else image.convert("RGB"))


def _array_to_rgb(array: np.ndarray) -> np.ndarray:
    pixels = array[..., None] if array.ndim == 2 else array
    if pixels.ndim != 3 or pixels.shape[2] > 4 or not pixels.size:
        raise InputError(f"an image array has the shape (height, width[, channels]), not {array.shape}")
    if pixels.shape[0] * pixels.shape[1] > MAX_PIXELS:
        raise InputError(_TOO_LARGE)
    pixels = _to_uint8(pixels[..., : 3 if pixels.shape[2] >= 3 else 1])
    return np.ascontiguousarray(pixels if pixels.shape[2] == 3 else pixels.repeat(3, axis=2))


def _to_uint8(pixels: np.ndarray) -> np.ndarray:
    if pixels.dtype == np.uint8:
        return pixels
    if pixels.dtype.type is np.uint16:
        return (pixels >> 8).astype(np.uint8)
    low, high = pixels.min(), pixels.max()
    if not 0 <= low <= high <= 255:
        raise InputError(f"{pixels.dtype} pixels must lie in 0..255 or 0..1, not in {low}..{high}")
    scale = 255 if pixels.dtype.kind in "bf" and high <= 1 else 1
    return np.rint(pixels * scale).astype(np.uint8)
