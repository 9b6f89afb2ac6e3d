"""Small ordinary videos, and what is in one."""

import struct
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw

TICK = Fraction(1, 1000)


def disc_at(left, size=(128, 96)):
    """A frame with a red disc, which the shape models find; or without one."""
    picture = Image.new("RGB", size, "#282828")
    if left is not None:
        ImageDraw.Draw(picture).ellipse((left, 28, left + 42, 70), "#f06040")
    return np.array(picture)


def write_clip(path, frames, times=None, codec="libx264", **options):
    """Ten frames a second, unless they have `times`."""
    (path := Path(path)).parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path.absolute()), "w", options=options) as container:
        stream = container.add_stream(codec, 10)
        encoder = stream.codec_context
        encoder.height, encoder.width = frames[0].shape[:2]
        encoder.pix_fmt = "yuv444p" if codec == "libx264" else "yuv420p"  # the first takes odd sizes
        encoder.time_base = tick = TICK if times else Fraction(1, 10)
        for number, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
            frame.pts, frame.time_base = round(times[number] / tick) if times else number, tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def read_clip(path):
    """The times and pixels, as PyAV alone reads them."""
    with av.open(str(Path(path).absolute())) as container:
        frames = [(frame.time, frame.to_ndarray(format="rgb24")) for frame in container.decode(video=0)]
    return [time for time, _ in frames], np.array([pixels for _, pixels in frames], int)


def set_matrix(path, a, b, c, d):
    """Write the matrix into an MP4 file's track header, as a phone does."""
    content = bytearray(path.read_bytes())
    numbers = [own * 2**16 for own in (a, b, 0, c, d, 0, 0, 0)]
    struct.pack_into(">9i", content, content.rindex(b"tkhd") + 44, *numbers, 2**30)
    path.write_bytes(content)
