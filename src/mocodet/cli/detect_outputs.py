"""What `mocodet detect` writes: checked before the work, and written as the results come."""

import argparse
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, groupby
from pathlib import Path

import numpy as np
import pandas as pd

from mocodet.batch import Item
from mocodet.cli.options import output_kind
from mocodet.core.errors import InputError
from mocodet.core.files import write_bytes
from mocodet.data import DRAWING_SUFFIX, exports, prelabels, tables
from mocodet.data.dataset import Dataset
from mocodet.data.search import DRAWN_VIDEO_SUFFIX
from mocodet.data.video import video_writer
from mocodet.detector import Detector, Threshold

Results = Iterator[tuple[Item, pd.DataFrame]]


@dataclass(frozen=True)
class Outputs:
    args: argparse.Namespace
    detector: Detector
    dataset: Dataset | None
    has_videos: bool

    def check(self, items: Sequence[Item]) -> None:
        """Refuse now what could not be written after all the work."""
        if self.args.counts:
            self._check_counts(self.args.counts)
        if self.args.export:
            self._check_export(self.args.out, items)
        elif self.args.out:
            self._check_out(self.args.out, items)

    @property
    def work(self) -> Callable[[Item], pd.DataFrame]:
        """What is done for each image or frame, on any core."""
        return partial(_detect_and_draw, self.detector, self.args.threshold, self._shown, self.args.draw)

    def write(self, results: Results) -> str | None:
        """Write every output, and return a line to tell the user. Without any result, nothing is written."""
        if (first := next(results, None)) is None:
            return None
        args, results = self.args, chain([first], results)
        with ExitStack() as stack:
            if args.draw:
                results = stack.enter_context(closing(self._drawing_videos(results)))
            if args.counts:
                columns = tables.count_columns(self.detector.labels, self.has_videos)
                add = stack.enter_context(tables.table_writer(args.counts, columns))
                results = self._counting(results, add)
            return self._export(results) if args.export else self._write_detections(results)

    @property
    def _shown(self) -> Threshold:
        """The threshold of drawings, counts and exports. One that the user gave has been applied before."""
        return "best" if self.args.threshold is None else None

    def _check_counts(self, file: Path) -> None:
        if file.suffix.lower() != ".csv" or file.is_dir():
            raise InputError(f"--counts {file}: must be a file whose name ends in .csv")
        if self.args.out and file.resolve() == self.args.out.resolve():
            raise InputError(f"--counts {file}: is also --out; name another")
        exports.check_counts_replaceable(file)

    def _check_export(self, out: Path, items: Sequence[Item]) -> None:
        if self.dataset and out.resolve().is_relative_to(self.dataset.root.resolve()):
            raise InputError(
                f"--out {out}: would add unchecked boxes to {self.dataset.root}; name a folder outside it"
            )
        for option, path in {"--draw": self.args.draw, "--counts": self.args.counts}.items():
            if path and path.resolve().is_relative_to(out.resolve()):
                raise InputError(f"{option} {path}: lies in the folder that --as writes anew; name another")
        if self.has_videos and not self.args.every:
            raise InputError("--as writes a picture for each frame of a video; choose them with --every N")
        prelabels.check_replaceable(out, [item.path for item in items if item.path])

    def _check_out(self, out: Path, items: Sequence[Item]) -> None:
        if self.has_videos and output_kind(out) != ".csv":
            video = next(item.path for item in items if item.is_video)
            raise InputError(
                f"--out {out}: this format has no place for the frames of {video}; name a .csv file"
            )
        exports.check_replaceable(out, self.detector.labels)
        for label in self.detector.labels if output_kind(out) == ".json" and items else ():
            exports.coco_ids(self.dataset, items[0].name, label)

    def _drawing_videos(self, results: Results) -> Generator[tuple[Item, pd.DataFrame]]:
        for (video, name), own in groupby(results, lambda result: (result[0].video, result[0].name)):
            if video is None:
                yield from own
                continue
            file = self.args.draw / f"{exports.file_name(name)}{DRAWN_VIDEO_SUFFIX}"
            with video_writer(file, video.rate / (self.args.every or 1)) as add:
                for item, found in own:
                    add(np.asarray(self.detector.draw(item.source, found, self._shown)), item.time or 0)
                    yield item, found

    def _counting(self, results: Results, add: Callable[[pd.DataFrame], None]) -> Results:
        for item, found in results:
            add(tables.count_row(item.name, item.frame, item.time, self.detector.count(found, self._shown)))
            yield item, found

    def _export(self, results: Results) -> str:
        images = 0

        def labelled() -> Iterator[tuple[str, Path | np.ndarray, pd.DataFrame]]:
            nonlocal images
            for item, found in results:
                images += 1
                yield _export_name(item), item.path or item.pixels(), self.detector.likely(found, self._shown)

        boxes = prelabels.write_prelabels(labelled(), self.detector.labels, self.args.export, self.args.out)
        return f"Wrote {images} images with {boxes} boxes into {self.args.out}"

    def _write_detections(self, results: Results) -> str | None:
        args, columns = self.args, tables.detection_columns(self.has_videos)
        if not args.out and (places := [str(place) for place in (args.draw, args.counts) if place]):
            what = "frames or images" if self.has_videos else "images"
            return f"Wrote the results for {sum(1 for _ in results)} {what} into {' and '.join(places)}"
        if args.out and output_kind(args.out) != ".csv":
            everything = pd.concat(found for _, found in results)
            exports.write_found(everything, args.out, self.detector.labels, self.dataset)
            return None
        with tables.table_writer(args.out, columns) as add:
            for _, found in results:
                add(found)
        return None


def _detect_and_draw(
    detector: Detector, threshold: Threshold, shown: Threshold, drawings: Path | None, item: Item
) -> pd.DataFrame:
    """A video's frames are drawn later, as they must be written in order."""
    if not drawings or item.video:
        return detector.detect_item(item, threshold)
    from mocodet.data.draw import as_jpeg

    decoded = replace(item, source=item.pixels())
    found = detector.detect_item(decoded, threshold)
    picture = detector.draw(decoded.source, found, shown)
    write_bytes(drawings / f"{exports.file_name(item.name)}{DRAWING_SUFFIX}", as_jpeg(picture))
    return found


def _export_name(item: Item) -> str:
    """A frame is `street_000025`. A video whose stem is not unique is named by its path."""
    return item.name if item.frame is None else f"{item.name.replace('/', '_')}_{item.frame:06}"
