"""Working on many images and frames, on several cores. One that cannot be used does not stop the others."""

import os
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from mocodet.core.errors import InputError
from mocodet.core.machine import free_memory
from mocodet.core.pool import in_order
from mocodet.data import seq
from mocodet.data.dataset import Dataset
from mocodet.data.images import ImageSource, image_names, inspect_image, load_image
from mocodet.data.search import find_images
from mocodet.data.video import VIDEO_SUFFIXES, Video

IMAGES_PER_PROCESS = 6  # a process takes as long to start as a few images take to scan
MAX_THREADS = 4  # threads start at once, but take turns outside the kernels
ENDLESS = sys.maxsize  # the length of a stream that does not tell its own

Memory = Callable[[Sequence[int]], int]  # the bytes for an image of some size


@dataclass(frozen=True, eq=False)
class Item:
    """An image, a video that has yet to be read, or a frame."""

    name: str
    source: ImageSource
    upright: bool = True
    bgr: bool = False
    video: Video | None = None  # that a frame is from
    frame: int | None = None
    time: float | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.source, str | os.PathLike | Image.Image | np.ndarray):
            raise InputError(f"an image is a path, a PIL image or an array, not {type(self.source).__name__}")

    @property
    def path(self) -> Path | None:
        return Path(self.source) if isinstance(self.source, str | os.PathLike) else None

    @property
    def is_video(self) -> bool:
        return self.path is not None and self.path.suffix.lower() in VIDEO_SUFFIXES

    def pixels(self) -> np.ndarray:
        """As RGB."""
        pixels = load_image(self.source, self.upright)
        is_reversed = self.bgr and isinstance(self.source, np.ndarray)
        return np.ascontiguousarray(pixels[..., ::-1]) if is_reversed else pixels


def items_of(sources: Any, bgr: bool = False) -> tuple[list[Item], list[str]]:
    """The items in a file, folder, PIL image or array, or in several, and the faults met on the way.

    Among several, an image without a file is named by its position.
    """
    is_alone = isinstance(sources, str | np.ndarray) or not isinstance(sources, Iterable)
    by_path_or_position: dict[Path | int, Item] = {}
    faults = []
    for position, source in enumerate([sources] if is_alone else sources):
        if isinstance(sources, Iterator) and isinstance(source, np.ndarray | Image.Image):
            source = source.copy()  # the next may be written over it
        if (item := Item("" if is_alone else str(position), source, bgr=bgr)).path is None:
            by_path_or_position[position] = item
            continue
        paths, own_faults = find_images([item.path])
        by_path_or_position |= {path: Item("", path) for path in paths}
        faults += own_faults
    paths = [key for key in by_path_or_position if isinstance(key, Path)]
    by_path_or_position.update(zip(paths, map(Item, image_names(paths), paths, strict=True), strict=True))
    return list(by_path_or_position.values()), faults


def frames_in(source: Any) -> Iterator[ImageSource] | None:
    """The frames of an iterable or of a 4-D array. None for one image, and for a path or a list of paths."""
    if isinstance(source, np.ndarray):
        return iter(source) if source.ndim == 4 else None
    are_paths = isinstance(source, Sequence) and all(isinstance(own, str | os.PathLike) for own in source)
    return iter(source) if isinstance(source, Iterable) and not are_paths else None


def named_as_in(dataset: Dataset, paths: Sequence[Path]) -> list[Item]:
    """Images under a data set's names, and turned as its boxes are."""
    known = {(dataset.root / row.path).resolve(): row for row in dataset.images.itertuples()}
    if strangers := [path for path in paths if path.resolve() not in known]:
        raise InputError(f"{strangers[0]}: not an image of the data set in {dataset.root}")
    return [Item((row := known[path.resolve()]).image, path, row.upright) for path in paths]


@dataclass(frozen=True)
class Batch:
    """Images and frames to work on, once. Frames are read only as they are needed.

    Example:
        items, faults = items_of(["holiday", "street.mp4"])
        for outcome in Batch.of_items(items, detector.memory, every=5).run(Item.pixels):
            print(outcome)  # an item with its pixels, or an InputError
    """

    items: Iterable[Item | InputError]
    length: int  # about how many images and frames
    memory: int  # the bytes that the largest needs

    @classmethod
    def of_items(cls, items: Sequence[Item], memory: Memory, every: int = 1) -> Batch:
        """Of images and videos, with one in `every` frames. The faults that show at once come first."""
        if len(items) == 1 and not items[0].is_video:  # with nothing to share out, it need not be measured
            return cls(items, length=1, memory=1)
        parts: list[Iterable[Item | InputError]] = []
        faults, length, most = [], 0, 1
        for item in items:
            if item.path and (seq.frame_number(item.path) or 0) % every:
                continue
            try:
                video = Video.open(item.path) if item.path and item.is_video else None
                most = max(most, memory(video.size if video else _size(item)))
            except InputError as error:
                faults.append(error)
                continue
            parts.append(_frames_of(video, item.name, every) if video else [item])
            length += (len(range(0, video.length, every)) or ENDLESS) if video else 1
        return cls(chain(faults, *parts), min(length, ENDLESS), most)

    @classmethod
    def of_frames(cls, frames: Iterable[ImageSource], memory: Memory, every: int, bgr: bool) -> Batch:
        """Of one in `every` frames of any iterable, whose first is taken to be as large as any."""
        items = (_copied(source, number, bgr) for number, source in islice(enumerate(frames), 0, None, every))
        first = list(islice(items, 1))
        needs = [memory(_size(item)) for item in first if isinstance(item, Item)]
        return cls(chain(first, items), ENDLESS, max(needs, default=1))

    def run[T](
        self, work: Callable[[Item], T], cores: int | None = None
    ) -> Generator[tuple[Item, T] | InputError]:
        """In order, each item with what `work` makes of it, or its fault.

        Args:
            work: It may be sent to other processes.
            cores: The most items to work on at once. By default, as many as cores and memory allow.
        """
        workers, processes = self._workers(cores)
        with closing(in_order(partial(_attempt, work), self.items, workers, processes)) as outcomes:
            for item, result in outcomes:
                if isinstance(result, InputError):
                    yield result
                elif isinstance(item, Item):
                    yield item, result

    def _workers(self, cores: int | None) -> tuple[int, bool]:
        """How many, and whether they are processes."""
        if self.length <= 1:
            return 1, False
        from joblib import cpu_count  # one image does not wait for this import

        worthwhile = self.length // IMAGES_PER_PROCESS
        most = min(cores or cpu_count(), free_memory() // self.memory, max(worthwhile, MAX_THREADS))
        return max(most, 1), worthwhile >= MAX_THREADS


def _attempt[T](work: Callable[[Item], T], item: Item | InputError) -> T | InputError:
    try:
        return item if isinstance(item, InputError) else work(item)
    except InputError as error:
        return error


def _size(item: Item) -> tuple[int, ...]:
    if isinstance(item.source, Image.Image):
        return item.source.size
    return inspect_image(item.path).size if item.path else item.pixels().shape[1::-1]


def _frames_of(video: Video, name: str, every: int) -> Iterator[Item | InputError]:
    try:
        for frame in video.frames(every):
            yield Item(name, frame.pixels, video=video, frame=frame.number, time=frame.time)
    except InputError as error:
        yield error


def _copied(source: ImageSource, number: int, bgr: bool) -> Item | InputError:
    """A camera may write its next frame into the same array."""
    try:
        item = Item("", source, bgr=bgr, frame=number)
        return replace(item, name=item.path.stem if item.path else "", source=item.pixels().copy(), bgr=False)
    except InputError as error:
        return InputError(f"frame {number}: {error}")
