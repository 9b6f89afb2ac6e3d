"""What `mocodet.load` returns: the models of one or more files, with images in and tables out."""

import math
import os
import textwrap
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Integral, Real
from typing import TYPE_CHECKING, Literal

import h5py
import numpy as np
import pandas as pd
from PIL import Image

from mocodet.baselines.kinds import open_published
from mocodet.batch import Batch, Item, frames_in, items_of
from mocodet.chain import Chain
from mocodet.core.boxes import CORNERS
from mocodet.core.compiling import announce_compiling
from mocodet.core.errors import InputError
from mocodet.core.files import StrPath
from mocodet.core.heap import keep_freed_memory
from mocodet.core.rows import Detections
from mocodet.core.threads import one_thread
from mocodet.data.images import ImageSource
from mocodet.data.tables import detection_columns, with_frame
from mocodet.moco.public import ResponseMaps

if TYPE_CHECKING:
    import supervision

Threshold = float | Literal["best"] | None

MAX_LISTED = 20  # classes in a detector's `repr`


@dataclass(frozen=True, eq=False)
class Result:
    """One image or frame of `Detector.stream`."""

    image: str  # the name of its file or video, or empty
    frame: int | None  # counted from 0
    time: float | None  # seconds since the first frame of a video file
    found: pd.DataFrame = field(repr=False)  # as `Detector.detect` returns it
    _item: Item = field(repr=False)

    @property
    def pixels(self) -> np.ndarray:
        """The upright image, as RGB."""
        return self._item.pixels()


@dataclass(frozen=True, repr=False)
class Detector:
    chains: tuple[Chain, ...]
    labels: list[str]

    @classmethod
    def open(cls, paths: StrPath | Iterable[StrPath]) -> Detector:
        """Open `detector.h5` files or release 5 `.mat` models. The latter share each image's pyramid."""
        announce_compiling()
        files = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
        if not files:
            raise InputError("no model file was given")
        keep_freed_memory()
        chains = [Chain.open(path) for path in files if h5py.is_hdf5(path)]
        if others := [path for path in files if not h5py.is_hdf5(path)]:
            chains.append(Chain(open_published(others)))
        labels = [label for chain in chains for label in chain.labels]
        if repeated := {label for label in labels if labels.count(label) > 1}:
            raise InputError(f"more than one model detects {', '.join(sorted(repeated))}")
        return cls(tuple(chains), labels)

    def __repr__(self) -> str:
        classes = [f"{label} {own:.3g}" for label, own in self.thresholds.items()]
        if len(classes) > MAX_LISTED:
            classes[MAX_LISTED:] = [f"and {len(classes) - MAX_LISTED} more"]
        stages = dict.fromkeys(name for chain in self.chains for name in chain.stage_names)
        lines = [f"classes and thresholds: {', '.join(classes)}", f"stages: {', '.join(stages) or 'none'}"]
        wrapper = textwrap.TextWrapper(100, initial_indent="  ", subsequent_indent="    ")
        return "\n".join(["mocodet detector", *map(wrapper.fill, lines)])

    @property
    def thresholds(self) -> dict[str, float]:
        """For each class, the score above which a detection is believed. `"best"` stands for these."""
        known = {label: own for chain in self.chains for label, own in chain.thresholds.items()}
        return {label: known[label] for label in self.labels}

    def only(self, labels: str | Iterable[str]) -> Detector:
        """A detector that reports some of the classes. An evolved one still scans the others, as context.

        Args:
            labels: One label, or several.

        Example:
            detector.only("wheel").detect("photo.jpg")
        """
        if not (wanted := [labels] if isinstance(labels, str) else list(labels)):
            raise InputError(f"name at least one of the classes {', '.join(self.labels)}")
        if unknown := [label for label in wanted if label not in self.labels]:
            raise InputError(f"no model detects {unknown[0]!r}; they detect {', '.join(self.labels)}")
        chains = [chain.only(wanted) for chain in self.chains if set(chain.labels) & set(wanted)]
        return Detector(tuple(chains), [label for label in self.labels if label in wanted])

    def fast(self) -> Detector:
        """With the cascade, unless stages read the exact scan's maps. A dense baseline sees fewer cells."""
        return replace(self, chains=tuple(chain.fast() for chain in self.chains))

    def memory(self, size: Sequence[int]) -> int:
        return max(chain.memory(size) for chain in self.chains)

    def detect(
        self,
        image: ImageSource | Iterable[ImageSource],
        threshold: Threshold = None,
        *,
        bgr: bool = False,
        every: int = 1,
        cores: int | None = None,
        skip_unreadable: bool = False,
    ) -> pd.DataFrame:
        """A table of detections: image, label, score, xmin, ymin, xmax, ymax, and for videos frame and time.

        Rows go by image, best first, and boxes are 0-based and continuous. An evolved detector's score is a
        probability and a release 5 model's is its SVM score. The column `image` has a file's stem. An array
        or PIL image has its position in the list there, or nothing if it was given alone.

        Args:
            image: An image file, a video, a folder, a PIL image or an array, or a list of any of these.
            threshold: Keep the scores above this number, or with "best" above each class's own. By default,
                every detection that a benchmark would score.
            bgr: Whether arrays are BGR, as OpenCV's are, and not RGB.
            every: Of a video, take frames 0, `every`, 2 * `every` and so on.
            cores: The most images to work on at once. By default, as many as cores and memory allow.
            skip_unreadable: Warn of a file that cannot be used and go on, in place of raising InputError.

        Example:
            found = detector.detect(["photo.jpg", "holiday"], threshold="best")
        """
        _check_options(threshold, every, cores)
        items, faults = items_of(image, bgr)
        batch = Batch.of_items(items, self.memory, every)
        tables = [own.found for own in self._results(batch, faults, threshold, cores, skip_unreadable)]
        types = detection_columns(has_videos=any(item.is_video for item in items))
        found = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
        return found.reindex(columns=list(types)).astype(types)

    def stream(
        self,
        source: StrPath | Iterable[ImageSource],
        threshold: Threshold = None,
        *,
        bgr: bool = False,
        every: int = 1,
        cores: int | None = None,
        skip_unreadable: bool = False,
    ) -> Iterator[Result]:
        """Yield a `Result` for each image or frame, in order, reading them only as results are used.

        Args:
            source: A video, a folder or a list of files; or any iterable of frames, which may be endless.
            cores: For files, as in `detect`. For other frames the default is 1, so that each result comes
                before the next frame is taken; more cores take two frames ahead each.
            threshold, bgr, every, skip_unreadable: As in `detect`.

        Example:
            for result in detector.stream("street.mp4", threshold="best", every=5):
                print(result.time, len(result.found))
        """
        _check_options(threshold, every, cores)
        if (frames := frames_in(source)) is not None:
            batch = Batch.of_frames(frames, self.memory, every, bgr)
            return self._results(batch, [], threshold, cores or 1, skip_unreadable)
        items, faults = items_of(source, bgr)
        batch = Batch.of_items(items, self.memory, every)
        return self._results(batch, faults, threshold, cores, skip_unreadable)

    def detect_item(self, item: Item, threshold: Threshold) -> pd.DataFrame:
        """The detections in one image or frame of a `Batch`."""
        floor = None if threshold == "best" else threshold
        found = as_frame(self._by_label(item, lambda chain, pixels: chain.detect(pixels, floor)), [item.name])
        if threshold == "best":
            found = self.likely(found).reset_index(drop=True)
        return found if item.frame is None else with_frame(found, item.frame, item.time)

    def likely(self, found: pd.DataFrame, threshold: Threshold = "best") -> pd.DataFrame:
        """The rows to believe. Drawing, counting and pre-labelling all ask here.

        Args:
            found: This detector's detections.
            threshold: "best" for each class's own in `thresholds`, a number for all, or None for every row.

        Example:
            detector.likely(detector.detect("photo.jpg"))
        """
        _check_options(threshold)
        self._class_ids(found)
        if threshold is None:
            return found
        floors = found["label"].map(self.thresholds).astype(float) if threshold == "best" else threshold
        return found[found["score"] > floors]

    def count(self, found: pd.DataFrame, threshold: Threshold = "best") -> dict[str, int]:
        """How many objects of each class there are, zeros included.

        Args:
            found, threshold: As in `likely`.

        Example:
            detector.count(detector.detect("photo.jpg"))  # {"balloon": 0, "wheel": 2}
        """
        counts = np.bincount(self._class_ids(self.likely(found, threshold)), minlength=len(self.labels))
        return dict(zip(self.labels, counts.tolist(), strict=True))

    def draw(
        self, image: ImageSource, found: pd.DataFrame, threshold: Threshold = "best", *, bgr: bool = False
    ) -> Image.Image:
        """A copy of an image with its likely boxes, their labels and scores. It is at most 1600 pixels long.

        Args:
            image: A file, a PIL image or an array.
            found, threshold: As in `likely`, with the rows of this image alone.
            bgr: Whether an array is BGR. The picture is RGB either way.

        Example:
            detector.draw("photo.jpg", detector.detect("photo.jpg")).save("boxes.jpg")
        """
        from mocodet.data.draw import drawn

        shown = self.likely(_of_one_image(found), threshold)
        remarks = [f" {score:.2f}" for score in shown["score"]]
        return drawn(Item("", image, bgr=bgr).pixels(), shown, remarks, self.labels)

    def to_supervision(self, found: pd.DataFrame) -> supervision.Detections:
        """The same rows for the zones, annotators and trackers of `supervision`, which must be installed.

        Args:
            found: The detections in one image or frame. A class's id is its position in `labels`.

        Example:
            inside = zone.trigger(detector.to_supervision(detector.detect("photo.jpg", "best")))
        """
        import supervision

        return supervision.Detections(
            xyxy=np.array(_of_one_image(found)[CORNERS], np.float32),
            confidence=np.array(found["score"], np.float32),
            class_id=self._class_ids(found),
            data={"class_name": np.array(found["label"].tolist(), str)},
        )

    def response_maps(
        self, image: ImageSource, evolved: bool = True, *, bgr: bool = False
    ) -> dict[str, ResponseMaps]:
        """Each class's final maps, as the stages left them or as the baseline made them."""
        return self._by_label(
            Item("", image, bgr=bgr), lambda chain, pixels: chain.response_maps(pixels, evolved)
        )

    def _results(
        self, batch: Batch, faults: list[str], threshold: Threshold, cores: int | None, skip: bool
    ) -> Iterator[Result]:
        for fault in faults:
            _raise_or_warn(InputError(fault), skip)
        with closing(batch.run(partial(self.detect_item, threshold=threshold), cores)) as outcomes:
            for outcome in outcomes:
                if isinstance(outcome, InputError):
                    _raise_or_warn(outcome, skip)
                else:
                    item, found = outcome
                    yield Result(item.name, item.frame, item.time, found, item)

    def _by_label[T](self, item: Item, work: Callable[[Chain, np.ndarray], dict[str, T]]) -> dict[str, T]:
        pixels = item.pixels()
        with one_thread():
            results = {label: own for chain in self.chains for label, own in work(chain, pixels).items()}
        return {label: results[label] for label in self.labels}

    def _class_ids(self, found: pd.DataFrame) -> np.ndarray:
        ids = pd.Index(self.labels).get_indexer(found["label"])
        if (ids < 0).any():
            raise InputError(
                f"the table has the label {found['label'][ids < 0].iloc[0]!r}, which no model detects"
            )
        return ids


def as_frame(found: Mapping[str, Detections], names: Sequence[str]) -> pd.DataFrame:
    """The table of detections, by image and best first. `names` gives each image number its name."""
    rows = Detections.concatenate(found.values())
    labels = np.repeat(list(found), [len(own) for own in found.values()])
    frame = pd.DataFrame(
        {"image": np.array(names)[rows.image], "label": labels, "score": rows.score.astype(float)}
    )
    frame[CORNERS] = rows.box.astype(float)
    return frame.iloc[np.lexsort((-rows.score, rows.image))].reset_index(drop=True)


def _check_options(threshold: object, every: object = 1, cores: object = None) -> None:
    if not (
        threshold is None
        or threshold == "best"
        or (isinstance(threshold, Real) and not math.isnan(threshold))
    ):
        raise InputError(f'the threshold is a number, "best" or None, not {threshold!r:.60}')
    for name, value in {"every": every, "cores": 1 if cores is None else cores}.items():
        if not isinstance(value, Integral) or int(value) < 1:
            raise InputError(f"{name} is a whole number above 0, not {value!r:.60}")


def _of_one_image(found: pd.DataFrame) -> pd.DataFrame:
    if any(found[name].nunique() > 1 for name in ("image", "frame") if name in found):
        raise InputError("the table has rows of several images or frames; give those of one")
    return found


def _raise_or_warn(fault: InputError, skip: bool) -> None:
    if not skip:
        raise fault
    warnings.warn(str(fault), stacklevel=3)
