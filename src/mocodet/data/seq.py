"""Norpix `.seq` videos, as Caltech Pedestrian has them.

A frame is named like a file in the video, `set06/V000.seq/set06_V000_I00029.jpg`, and is read when needed.
"""

import re
import struct
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

from mocodet.core.errors import InputError

HEADER = 1024
MAGIC = struct.pack("<I", 0xFEED) + "Norpix seq".encode("utf-16-le")
RAW_CHANNELS = {100: 1, 200: 3}
COMPRESSED = {102, 201, 1, 2}  # JPEG and PNG, grey and colour


@dataclass(frozen=True)
class Video:
    path: Path
    size: tuple[int, int]  # width and height
    channels: int | None  # of raw frames
    spans: list[tuple[int, int]]  # where each whole frame starts, and its length
    truncated: bool

    @property
    def fault(self) -> str | None:
        return self._ending if self.truncated else None

    def frame(self, number: int) -> bytes:
        if number >= len(self.spans):
            raise InputError(self._ending)
        with self.path.open("rb") as file:
            file.seek(self.spans[number][0])
            return file.read(self.spans[number][1])

    @property
    def _ending(self) -> str:
        last = (
            f"its last good frame is {len(self.spans) - 1}, counting from 0"
            if self.spans
            else "it has no frame"
        )
        return f"{self.path}: the video is truncated: {last}"


def is_video(path: Path) -> bool:
    return path.suffix.lower() == ".seq"


def frame_path(video: Path, number: int) -> Path:
    home = video.absolute().parent.name
    prefix = f"{home}_" if re.fullmatch(r"set\d+", home) else ""
    return video / f"{prefix}{video.stem}_I{number:05}.jpg"


def frame_number(path: Path) -> int | None:
    """None for an ordinary file."""
    named = is_video(path.parent) and not path.parent.is_dir() and re.search(r"_I(\d+)$", path.stem)
    return int(named[1]) if named else None


def open_video(path: Path) -> Video:
    try:
        state = path.stat()
        return _indexed(path.absolute(), state.st_size, state.st_mtime_ns)
    except OSError as error:
        raise InputError(f"{path}: cannot read the video: {error.strerror}") from None


@lru_cache(maxsize=256)
def _indexed(path: Path, length: int, _time: int) -> Video:
    with path.open("rb") as file:
        header = file.read(HEADER)
        if len(header) < HEADER or not header.startswith(MAGIC):
            raise InputError(f"{path}: not a Norpix .seq video")
        width, height, _, _, _, kind, count, _, stride = struct.unpack_from("<9I", header, 548)
        raw = width * height * RAW_CHANNELS.get(kind, 0)
        if kind in COMPRESSED:
            spans = _walk(file, length, count)
        elif 0 < raw <= stride:
            spans = [(start, raw) for start in range(HEADER, length - raw + 1, stride)[:count]]
        else:
            raise InputError(f"{path}: frames of format {kind} are not supported, only raw, JPEG and PNG")
    # A header may count one frame too many; a file that ends within a frame has been cut.
    cut = not spans or length > (spans[-1][0] + stride if raw else sum(spans[-1]) + 16)
    return Video(path, (width, height), RAW_CHANNELS.get(kind), spans, len(spans) < count - (not cut))


def _walk(file: BinaryIO, length: int, count: int) -> list[tuple[int, int]]:
    """A record is its length, an image, and a time stamp of 8 bytes or, where zeros follow those, 16."""

    def number_at(position: int) -> int:
        file.seek(position)
        return int.from_bytes(file.read(4), "little")

    spans: list[tuple[int, int]] = []
    start, stamp = HEADER, 8 if number_at(HEADER + number_at(HEADER) + 8) else 16
    while len(spans) < count and 4 < (size := number_at(start)) <= length - start:
        spans.append((start + 4, size - 4))
        start += size + stamp
    return spans
