"""Reading and writing ordinary videos, a frame at a time. PyAV is imported only when there is one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mocodet.core.errors import InputError
from mocodet.core.files import atomic

if TYPE_CHECKING:
    from av import VideoFrame
    from av.container import InputContainer

VIDEO_SUFFIXES = frozenset(
    """.3g2 .3gp .264 .265 .asf .avi .dv .flv .h264 .h265 .hevc .m2ts .m2v .m4v .mjpeg .mjpg .mkv .mov .mp4
    .mpeg .mpg .mts .mxf .ogv .ts .vob .webm .wmv .y4m""".split()  # noqa: SIM905
)
USUAL_RATE = 25  # of a video that does not tell its own
MISSING_SECONDS = 1  # how much sooner than it says a whole video may end, beyond its last frame
_TICK = Fraction(1, 90_000)  # seconds; the unit of the times that are written
_BT_601 = 6  # FFmpeg's number for the colour space that it converts RGB into


class Frame(NamedTuple):
    number: int  # counted from 0
    time: float  # seconds since the first frame
    pixels: np.ndarray  # RGB, as a player shows them


@dataclass(frozen=True)
class Video:
    """A video file, as its header describes it.

    Example:
        for frame in Video.open(Path("street.mp4")).frames(every=25):
            print(frame.number, frame.time, frame.pixels.shape)
    """

    path: Path
    size: tuple[int, int]  # width and height in square pixels, before any turn
    rate: Fraction  # frames a second; nominal, as they may come at any times
    length: int  # about how many frames it has; 0 if it does not say

    @classmethod
    def open(cls, path: Path) -> Video:
        with _opened(path) as container:
            if not container.streams.video or not container.streams.video[0].codec_context:
                raise InputError(f"{path}: holds no video in a known format")
            stream = container.streams.video[0]
            width, height = stream.codec_context.width, stream.codec_context.height
            if not (width and height):
                raise InputError(f"{path}: the video has no frames")
            rate = Fraction(str(stream.guessed_rate or USUAL_RATE))
            width = round(width * float(stream.sample_aspect_ratio or 1))
            return cls(path, (width, height), rate, stream.frames or round(_seconds(container) * rate))

    def frames(self, every: int = 1) -> Iterator[Frame]:
        """Frames 0, `every`, 2 * `every`... Damage raises InputError after the last frame that is whole."""
        number, is_whole = -1, True
        with _opened(self.path) as container:
            for frame in self._decoded(container):
                if frame is None:
                    is_whole = False
                    continue
                number += 1
                time = float(number / self.rate) if frame.time is None else frame.time
                if number == 0:
                    start, matrix = time, _display_matrix(frame)
                if frame.is_corrupt:
                    is_whole = False
                elif number % every == 0:
                    stored = frame.reformat(*self.size, format="rgb24").to_ndarray()
                    yield Frame(number, round(time - start, 6), _as_shown(stored, matrix))
        if number < 0:
            raise InputError(f"{self.path}: the video has no frames")
        if not is_whole:
            raise InputError(f"{self.path}: the video is truncated or damaged; it was read to frame {number}")

    def _decoded(self, container: InputContainer) -> Iterator[VideoFrame | None]:
        """The frames in the order in which they are shown, and None wherever something is missing."""
        import av

        video, end = container.streams.video[0], 0.0
        for packet in container.demux():  # the sound too, as the stated duration may be the sound's
            if (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
                end = max(end, (stamp + (packet.duration or 0)) * float(packet.time_base))
            if packet.stream is not video:
                continue
            try:
                yield from video.decode(packet)
            except av.InvalidDataError:
                yield None
            if packet.is_corrupt:
                yield None
        if end and end + 1 / self.rate + MISSING_SECONDS < _seconds(container):
            yield None


@contextmanager
def video_writer(path: Path, rate: Fraction) -> Iterator[Callable[[np.ndarray, float], None]]:
    """Yield a function that adds a frame to an H.264 video, which appears when the block succeeds.

    Args:
        path: An `.mp4` file. The block must add at least one frame, whose size is the video's.
        rate: The nominal frames a second. Each frame is shown at its own time.

    Example:
        with video_writer(Path("copy.mp4"), video.rate) as add:
            for frame in video.frames():
                add(frame.pixels, frame.time)
    """
    import av

    with atomic(path) as scratch, av.open(str(scratch.absolute()), "w", format="mp4") as container:
        # Without delay, the encoder holds no frames and does not reorder those of uneven times.
        stream = container.add_stream("libx264", rate, {"preset": "veryfast", "tune": "zerolatency"})
        encoder, last = stream.codec_context, -1
        encoder.pix_fmt, encoder.colorspace, encoder.time_base = "yuv420p", _BT_601, _TICK

        def add(pixels: np.ndarray, time: float) -> None:
            nonlocal last
            height, width = pixels.shape[:2]
            if last < 0:  # players need even sides
                encoder.width, encoder.height = width + width % 2, height + height % 2
            padded = np.pad(pixels, [(0, height % 2), (0, width % 2), (0, 0)], "edge")
            frame = av.VideoFrame.from_ndarray(padded, format="rgb24")
            last = max(round(time / _TICK), last + 1)  # a file's times may repeat or jump back
            frame.pts, frame.time_base = last, _TICK
            container.mux(stream.encode(frame))

        yield add
        container.mux(stream.encode())


@contextmanager
def _opened(path: Path) -> Iterator[InputContainer]:
    """Open a video. Whatever goes wrong with it, in the block too, becomes an InputError."""
    import av

    try:
        # FFmpeg would take the start of a relative name such as `12:30.mp4` for a protocol.
        with av.open(str(path.absolute())) as container:
            yield container
    except av.InvalidDataError:
        raise InputError(f"{path}: not a video in a known format, or one that was never finished") from None
    except av.FFmpegError as error:
        raise InputError(f"{path}: cannot read the video: {error.strerror}") from None


def _seconds(container: InputContainer) -> float:
    return (container.duration or 0) / 1_000_000


def _display_matrix(frame: VideoFrame) -> np.ndarray:
    """The 2 x 2 matrix by which a player multiplies a pixel's (x, y). Phones turn and mirror with it."""
    stored = frame.side_data.get("DISPLAYMATRIX")
    return np.eye(2) if stored is None else np.frombuffer(bytes(stored), np.int32).reshape(3, 3)[:2, :2]


def _as_shown(pixels: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    if abs(matrix[0, 1]) > abs(matrix[0, 0]):
        pixels, matrix = pixels.swapaxes(0, 1), matrix[::-1]
    across, down = (-1 if factor < 0 else 1 for factor in matrix.diagonal())
    return np.ascontiguousarray(pixels[::down, ::across])
