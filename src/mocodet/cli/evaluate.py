"""`mocodet evaluate`: score any detector's output."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mocodet.cli.check import add_dataset_arguments, table

PROTOCOLS = {
    "voc07": "11-point AP at overlap 0.5",
    "voc12": "area under the curve at overlap 0.5",
    "coco": "101-point AP over overlaps 0.5 to 0.95",
}


def add_parser(subparsers: Any) -> None:
    summary = "score detections against a data set"
    parser = subparsers.add_parser("evaluate", help=summary, description=summary)
    add_dataset_arguments(parser)
    parser.add_argument(
        "detections",
        type=Path,
        nargs="+",
        metavar="DETECTIONS",
        help="a CSV, COCO results JSON, or the VOC devkit's text files or their folder",
    )
    splits = ["train", "val", "trainval", "test", "all"]
    parser.add_argument(
        "--split", type=_split, choices=splits, default="test", help="default: test, or else val"
    )
    parser.add_argument(
        "--protocol", type=str.lower, choices=PROTOCOLS, default="voc07", help="default: voc07"
    )
    parser.add_argument("--classes", nargs="+", metavar="LABEL", help="score only these labels")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from mocodet.data.read import read_dataset
    from mocodet.metrics.score import score_files

    dataset = read_dataset(args.dataset, args.format)
    score = score_files(dataset, args.detections, args.split, args.protocol, args.classes)
    if dataset.notes:
        score.notes.append(
            f"notes on reading the data set, which `mocodet check` lists: {len(dataset.notes)}"
        )
    if args.json:
        print(json.dumps({"format": dataset.format, **asdict(score)}, indent=2))
        return
    print(f"mAP {score.mean:.2f} ({score.protocol}: {PROTOCOLS[score.protocol]})")
    print(f"{dataset.format} format, split {score.split}: ", end="")
    print(f"{score.images} images, {score.detections} detections\n")
    rows = [[label, "undefined" if ap is None else f"{ap:.2f}"] for label, ap in score.per_label.items()]
    print(*table([["label", "AP"], *rows]), sep="\n")
    for note in score.notes:
        print(f"Note: {note}")


def _split(name: str) -> str:
    return "val" if name.lower() == "valid" else name.lower()
