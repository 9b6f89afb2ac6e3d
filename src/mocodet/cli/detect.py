"""`mocodet detect`: find objects in images and videos."""

import argparse
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mocodet.cli.options import add_command, add_cores, cores_of, count, number, output_kind
from mocodet.core.errors import InputError
from mocodet.data import EXPORT_FORMATS

if TYPE_CHECKING:
    from mocodet.batch import Item
    from mocodet.data.dataset import Dataset
    from mocodet.detector import Detector


EXAMPLES = """
mocodet detect --model results/demo/detector.h5 photo.jpg --draw found
mocodet detect --model results/voc07/detector.h5 holiday --classes cat dog --threshold best --out pets.csv
mocodet detect --model results/voc07/detector.h5 street.mp4 --every 5 --counts counts.csv --draw found
mocodet detect --model results/export/detector.h5 --dataset export --out results.json
mocodet detect --model results/parts/detector.h5 new-photos --as labelme --out to-correct
"""


def add_parser(subparsers: Any) -> None:
    parser = add_command(subparsers, "detect", "find objects in images and videos", EXAMPLES, run)
    parser.add_argument("images", type=Path, nargs="*", metavar="IMAGE", help="an image, a video or a folder")
    parser.add_argument(
        "--model",
        type=Path,
        action="append",
        required=True,
        metavar="FILE",
        help="a detector.h5 or a release 5 .mat file; repeat it for more",
    )
    parser.add_argument(
        "--out",
        type=Path,
        help="FILE.csv, FILE.json for COCO results, or a folder for the devkit's files; default: print CSV",
    )
    parser.add_argument(
        "--as",
        dest="export",
        type=str.lower,
        choices=EXPORT_FORMATS,
        help="write the images and their likely boxes into the folder --out, as a data set to correct",
    )
    parser.add_argument(
        "--draw", type=Path, metavar="DIR", help="write each image or video with its boxes into DIR"
    )
    parser.add_argument(
        "--counts",
        type=Path,
        metavar="FILE",
        help="write a CSV file with each image's or frame's number of objects",
    )
    parser.add_argument(
        "--every", type=count, metavar="N", help="of a video, take one frame in N; default: all"
    )
    parser.add_argument(
        "--threshold",
        type=threshold,
        help="a score, or `best` for each class's own; default: all that a benchmark would score, "
        "and `best` for --draw, --counts and --as",
    )
    parser.add_argument("--classes", nargs="+", metavar="LABEL", help="default: all")
    parser.add_argument(
        "--dataset",
        type=Path,
        help="use this data set's names and ids; without IMAGE, detect in its test split",
    )
    parser.add_argument(
        "--fast",
        action="store_true",
        help="a cascade in place of the exact scan, or fewer cells for a dense baseline",
    )
    add_cores(parser)


def run(args: argparse.Namespace) -> int:
    from tqdm import tqdm

    from mocodet.batch import ENDLESS, Batch
    from mocodet.cli.detect_outputs import Outputs
    from mocodet.data.read import read_dataset

    if args.export and not args.out:
        raise InputError("--as needs --out, the folder to write the data set into")
    if not args.export:
        output_kind(args.out)
    if not (args.images or args.dataset):
        raise InputError("name an image, a video, a folder or a --dataset")
    detector, dataset = _detector(args), args.dataset and read_dataset(args.dataset)
    items, faults = _items(args, dataset)
    outputs = Outputs(args, detector, dataset, has_videos=any(item.is_video for item in items))
    outputs.check(items)
    batch = Batch.of_items(items, detector.memory, args.every or 1)
    total, pause = 0 if batch.length == ENDLESS else batch.length, 0.2 if sys.stderr.isatty() else 30

    def finished[T](outcomes: Iterable[T | InputError]) -> Iterator[T]:
        for outcome in tqdm(outcomes, total=total, unit="image", delay=2, mininterval=pause):
            if isinstance(outcome, InputError):
                faults.append(str(outcome))
            else:
                yield outcome

    with closing(batch.run(outputs.work, cores_of(args))) as outcomes:
        summary = outputs.write(finished(outcomes))
    for fault in faults:
        print("mocodet:", fault, file=sys.stderr)
    if summary:
        print(summary, file=sys.stderr)
    return 2 if faults else 0


def threshold(text: str) -> float | str:
    return text if text == "best" else number(text)


def _detector(args: argparse.Namespace) -> Detector:
    from mocodet.data.text import tidy
    from mocodet.detector import Detector

    detector = Detector.open(args.model)
    detector = detector.fast() if args.fast else detector
    detector = detector.only(map(tidy, args.classes)) if args.classes else detector
    if args.fast and any(chain.fast() is chain for chain in detector.chains):
        print(
            "mocodet: this detector needs the exact scan's maps; see `mocodet train --fast`",
            file=sys.stderr,
        )
    return detector


def _items(args: argparse.Namespace, dataset: Dataset | None) -> tuple[list[Item], list[str]]:
    from dataclasses import replace

    from mocodet.batch import items_of, named_as_in
    from mocodet.data.search import find_images

    if dataset is None:
        return items_of(args.images)
    if args.every:
        raise InputError("--every does not go with --dataset, which has chosen its frames")
    paths, faults = find_images(args.images)
    if not args.images:
        paths = [dataset.root / path for path in dataset.subset(dataset.test_split).images["path"]]
    items = named_as_in(dataset, paths)
    if args.export:  # labelling tools show an image upright
        items = [replace(item, upright=True) for item in items]
    return items, faults
