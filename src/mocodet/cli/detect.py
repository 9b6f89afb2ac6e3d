"""`mocodet detect`: find objects in images."""

import argparse
import sys
from pathlib import Path
from typing import Any

from mocodet.cli.options import add_command, add_cores, cores_of, number, output_kind
from mocodet.core.errors import InputError

EXAMPLES = """
mocodet detect --model results/demo/detector.h5 photo.jpg --draw found
mocodet detect --model results/voc07/detector.h5 holiday --classes cat dog --threshold 0.5 --out pets.csv
mocodet detect --model results/export/detector.h5 --dataset export --out results.json
"""


def add_parser(subparsers: Any) -> None:
    parser = add_command(subparsers, "detect", "find objects in images", EXAMPLES, run)
    parser.add_argument(
        "images", type=Path, nargs="*", metavar="IMAGE", help="an image, a .seq video or a folder"
    )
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
    parser.add_argument("--draw", type=Path, metavar="DIR", help="write each image with its boxes into DIR")
    parser.add_argument(
        "--threshold", type=number, help="default: all that a benchmark would score, and 0.5 in drawings"
    )
    parser.add_argument("--classes", nargs="+", metavar="LABEL", help="default: all")
    parser.add_argument(
        "--dataset",
        type=Path,
        help="use this data set's names and ids; without IMAGE, detect in its test split",
    )
    parser.add_argument("--fast", action="store_true", help="a cascade in place of the exact scan")
    add_cores(parser)


def run(args: argparse.Namespace) -> int:
    import pandas as pd
    from tqdm import tqdm

    from mocodet.batch import Batch, find_images, named
    from mocodet.data.detections import COLUMNS, csv_text
    from mocodet.data.exports import coco_ids, write_found
    from mocodet.data.read import read_dataset
    from mocodet.data.text import tidy

    suffix = output_kind(args.out)
    if not (args.images or args.dataset):
        raise InputError("name an image, a folder or a --dataset")
    batch = Batch(
        tuple(args.model),
        args.classes and tuple(map(tidy, args.classes)),
        args.threshold,
        args.draw,
        args.fast,
    )
    labels, dataset = batch.detector.labels, args.dataset and read_dataset(args.dataset)
    if args.fast and any(chain.maps for chain in batch.detector.chains):
        print(
            "mocodet: this detector needs the exact scan's maps; see `mocodet train --fast`",
            file=sys.stderr,
        )
    paths, faults = find_images(args.images)
    if not args.images:
        paths = [dataset.root / path for path in dataset.subset(dataset.test_split).images["path"]]
    items = named(paths, dataset)
    for label in labels if suffix == ".json" and items else ():  # refuse a label without an id now
        coco_ids(dataset, items[0].name, label)

    frames, pause = [], 0.2 if sys.stderr.isatty() else 30
    for result in tqdm(
        batch.run(items, cores_of(args)), total=len(items), unit="image", delay=2, mininterval=pause
    ):
        if isinstance(result, InputError):
            faults.append(str(result))
        else:
            frames.append(result)
    for fault in faults:
        print("mocodet:", fault, file=sys.stderr)
    if frames:
        found = pd.concat(frames)
        if args.out:
            write_found(found, args.out, labels, dataset)
        elif args.draw:
            print(f"Drew {len(frames)} of {len(items)} images into {args.draw}", file=sys.stderr)
        else:
            print(csv_text(found[COLUMNS]), end="")
    return 2 if faults else 0
