"""`mocodet evaluate`: score any detector's output."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mocodet.cli.options import (
    SPLITS,
    add_command,
    add_dataset,
    add_first_class_id,
    add_json,
    add_label_map,
    positive,
    split_name,
    table,
)
from mocodet.core.errors import InputError
from mocodet.core.protocols import PROTOCOLS, SUBSETS

EXAMPLES = """
mocodet evaluate BCCD results/BCCD/detections.csv --protocol voc12
mocodet evaluate parts runs/detect/val/predictions.json --protocol coco
mocodet evaluate caltech caltech/res/HOG --protocol caltech --height-scale 0.78125
"""


def add_parser(subparsers: Any) -> None:
    summary = "score detections against a data set"
    parser = add_command(subparsers, "evaluate", summary, EXAMPLES, run)
    add_dataset(parser)
    parser.add_argument(
        "detections",
        type=Path,
        nargs="+",
        metavar="DETECTIONS",
        help="a CSV, COCO results JSON, a folder of text files by image or by class, or Caltech's folder",
    )
    parser.add_argument(
        "--split",
        type=split_name,
        choices=SPLITS,
        help="default: test, or val if there is no test or all rows are of val",
    )
    parser.add_argument(
        "--protocol", type=str.lower, choices=PROTOCOLS, help="default: voc07, or caltech for Caltech's data"
    )
    parser.add_argument("--subset", type=str.lower, choices=SUBSETS, help="caltech only; default: reasonable")
    parser.add_argument(
        "--height-scale", type=positive, metavar="F", help="caltech only: scale the detections' heights first"
    )
    parser.add_argument("--classes", nargs="+", metavar="LABEL", help="score only these labels")
    add_label_map(parser)
    add_first_class_id(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> None:
    from mocodet.data.read import read_dataset
    from mocodet.metrics.score import score_files

    dataset = read_dataset(args.dataset, args.format, videos=False)
    protocol = args.protocol or ("caltech" if dataset.format == "caltech" else "voc07")
    if protocol != "caltech" and (args.subset or args.height_scale):
        raise InputError("--subset and --height-scale need --protocol caltech")
    options = args.classes, args.subset or "reasonable", args.height_scale or 1, args.label_map
    score = score_files(dataset, args.detections, args.split, protocol, *options, args.first_class_id)
    if dataset.notes:
        score.notes.append(
            f"notes on reading the data set, which `mocodet check` lists: {len(dataset.notes)}"
        )
    if args.json:
        figures = {name: value for name, value in asdict(score).items() if value is not None}
        print(json.dumps({"format": dataset.format, **figures}, indent=2))
        return
    metric = PROTOCOLS[protocol]
    print(f"{metric.measure} {score.mean:.2f} ({protocol}: {metric.title})")
    if score.miss_rate_at_1_fppi is not None:
        print(f"miss rate at 1 FPPI {score.miss_rate_at_1_fppi:.2f}")
    print(f"{dataset.format} format, split {score.split}: ", end="")
    print(f"{score.images} images, {score.detections} detections\n")
    rows = [[label, "undefined" if ap is None else f"{ap:.2f}"] for label, ap in score.per_label.items()]
    print(*table([["label", metric.heading], *rows]), sep="\n")
    for note in score.notes:
        print(f"Note: {note}")
