"""Measuring many images quickly.

Opening a small image with Pillow costs more than all else that is done with it and its labels. So the size
of a plain JPEG or PNG file is read from its header here, and any other file is left to `inspect_image`.
"""

import hashlib
import struct
import zlib
from pathlib import Path

from mocodet.data.images import MAX_PIXELS, ImageInfo, inspect_image

_JPEG_SIZES = {0xC0, 0xC1, 0xC2}  # the segments that start a frame
_JPEG_PLAIN = {0xC4, 0xDB, 0xDD, 0xE0, 0xFE}  # tables, JFIF and comments, which hold no orientation
_JPEG_SCAN = 0xDA
_PNG_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
_PNG_PLAIN = {b"IHDR", b"PLTE", b"IDAT", b"IEND", b"tRNS", b"gAMA", b"cHRM", b"sRGB", b"pHYs", b"sBIT"}


def measure(root: Path, image: Path) -> ImageInfo:
    """What `inspect_image` gives for the file `root / image`."""
    try:
        with open(f"{root}/{image}", "rb", buffering=0) as file:  # noqa: PTH123 (joining Paths is slow)
            content = file.read()
        size = _png_size(content) if content.startswith(_PNG_START) else _jpeg_size(content)
    except OSError, struct.error:
        size = None
    if size and 0 < size[0] * size[1] <= MAX_PIXELS:
        return ImageInfo(size, False, hashlib.sha256(content).hexdigest()[:32])
    return inspect_image(root / image)


def _jpeg_size(content: bytes) -> tuple[int, int] | None:
    if not (content.startswith(b"\xff\xd8") and content.endswith(b"\xff\xd9")):
        return None
    position, size = 2, None
    while True:
        lead, kind, length = struct.unpack_from(">BBH", content, position)
        if lead == 0xFF and kind in _JPEG_SIZES:
            bits, height, width, channels = struct.unpack_from(">BHHB", content, position + 4)
            size = (width, height) if bits == 8 and channels in (1, 3) else None
        elif lead != 0xFF or kind not in _JPEG_PLAIN:
            return size if (lead, kind) == (0xFF, _JPEG_SCAN) else None
        position += 2 + length


def _png_size(content: bytes) -> tuple[int, int] | None:
    """Each chunk's checksum shows that the file is whole."""
    position, kinds = 8, set()
    while b"IEND" not in kinds:
        length, kind = struct.unpack_from(">I4s", content, position)
        end = position + 8 + length
        (checksum,) = struct.unpack_from(">I", content, end)
        if kind not in _PNG_PLAIN or checksum != zlib.crc32(content[position + 4 : end]):
            return None
        kinds.add(kind)
        position = end + 4
    return struct.unpack_from(">II", content, 16) if b"IDAT" in kinds else None
