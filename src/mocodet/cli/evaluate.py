"""`mocodet evaluate`: score any detector's output."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mocodet import load
from mocodet.cli.detect import threshold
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

if TYPE_CHECKING:
    from mocodet.metrics.score import Score

EXAMPLES = """
mocodet evaluate BCCD results/BCCD/detections.csv --model results/BCCD/detector.h5 --protocol voc12
mocodet evaluate parts runs/detect/val/predictions.json --protocol coco --threshold 0.25
mocodet evaluate caltech caltech/res/HOG --protocol caltech --height-scale 0.78125
"""
THRESHOLD_ORIGINS = {
    "model": "Precision, recall and F1 are at the thresholds that the model stores.",
    "given": "Precision, recall and F1 are at the given threshold.",
    "scored images": "Each threshold was picked for the best F1 on these very images, so precision,\n"
    "recall and F1 are optimistic. For fair ones, give --model or --threshold.",
}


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
    parser.add_argument(
        "--model",
        type=Path,
        metavar="FILE",
        help="give precision, recall and F1 at this detector's thresholds",
    )
    parser.add_argument(
        "--threshold",
        type=threshold,
        help="or above this score; with neither, at those that are best for the scored images",
    )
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
    if protocol == "caltech" and (args.model or args.threshold is not None):
        raise InputError("the protocol caltech has no threshold; leave it out, or give --protocol voc12")
    origin, thresholds = _thresholds(args, dataset.labels)
    options = args.classes, args.subset or "reasonable", args.height_scale or 1, args.label_map
    score = score_files(
        dataset, args.detections, args.split, protocol, *options, args.first_class_id, thresholds
    )
    if dataset.notes:
        score.notes.append(
            f"notes on reading the data set, which `mocodet check` lists: {len(dataset.notes)}"
        )
    if args.json:
        print(json.dumps({"format": dataset.format, **_plain(score, origin)}, indent=2))
        return
    metric = PROTOCOLS[protocol]
    print(f"{metric.measure} {score.mean:.2f} ({protocol}: {metric.title})")
    if score.miss_rate_at_1_fppi is not None:
        print(f"miss rate at 1 FPPI {score.miss_rate_at_1_fppi:.2f}")
    print(f"{dataset.format} format, split {score.split}: ", end="")
    print(f"{score.images} images, {score.detections} detections\n")
    print(*table(_rows(score)), sep="\n")
    if score.by_class is not None:
        print(f"\n{THRESHOLD_ORIGINS[origin]}")
    for note in score.notes:
        print(f"Note: {note}")


def _thresholds(args: argparse.Namespace, labels: list[str]) -> tuple[str, dict[str, float] | None]:
    """Which of THRESHOLD_ORIGINS, and each label's threshold if it is known before scoring."""
    if args.threshold not in (None, "best"):
        return "given", dict.fromkeys(labels, args.threshold)
    if args.model and args.label_map:
        raise InputError(
            "--label-map may merge classes whose thresholds differ; give --threshold, not --model"
        )
    if args.model:
        return "model", load(args.model).thresholds
    if args.threshold:
        raise InputError("--threshold best means the thresholds that a detector stores; give its --model")
    return "scored images", None


def _plain(score: Score, origin: str) -> dict[str, Any]:
    """For JSON, in which an undefined figure is null."""
    figures = {name: value for name, value in asdict(score).items() if value is not None}
    if score.by_class is not None:
        rows = score.by_class.astype(object).where(score.by_class.notna(), None).to_dict("records")
        figures |= {"by_class": rows, "thresholds_from": origin}
    return figures


def _rows(score: Score) -> list[list[str]]:
    """The table by class, with the protocol's own figure unless that is one of its columns."""
    from mocodet.metrics.by_class import TABULATED, as_text

    figures = ["undefined" if own is None else f"{own:.2f}" for own in score.per_label.values()]
    if score.by_class is None:
        heading = PROTOCOLS[score.protocol].heading
        return [["label", heading], *map(list, zip(score.per_label, figures, strict=True))]
    rows = as_text(score.by_class)
    if score.protocol not in TABULATED:
        for row, cell in zip(rows, [f"{score.protocol} AP", *figures, f"{score.mean:.2f}"], strict=True):
            row.append(cell)
    return rows
