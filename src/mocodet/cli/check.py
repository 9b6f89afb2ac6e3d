"""`mocodet check`: describe a data set and all that was repaired or skipped in reading it."""

import argparse
import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mocodet.cli.options import add_command, add_datasets, add_json, cores_of, table
from mocodet.core.errors import InputError

if TYPE_CHECKING:
    from mocodet.data.dataset import Dataset

MAX_LISTED = 30
EXAMPLES = """
mocodet check BCCD
mocodet check export --format yolo --draw boxes
mocodet check parts parts-corrected
"""


def add_parser(subparsers: Any) -> None:
    summary = "describe a data set, and what was repaired or skipped in reading it"
    parser = add_command(subparsers, "check", summary, EXAMPLES, run)
    add_datasets(parser)
    add_json(parser)
    parser.add_argument("--draw", type=Path, metavar="DIR", help="write each image with its boxes into DIR")


def run(args: argparse.Namespace) -> None:
    from mocodet.data.read import read_datasets
    from mocodet.data.summary import summarise

    dataset = read_datasets(args.datasets, args.format)
    summary = summarise(dataset) | _outlook(dataset, cores_of(args))
    print(json.dumps(summary, indent=2) if args.json else "\n".join(_report(summary)))
    if args.draw:
        from mocodet.data.draw import draw_dataset

        draw_dataset(dataset, args.draw)


def _outlook(dataset: Dataset, cores: int) -> dict[str, Any]:
    """What training would cost with a DPM and with --learned, and why a DPM may be a poor fit."""
    from mocodet.jobs.run import BaselineSettings, RunSettings
    from mocodet.workflow.config import Run
    from mocodet.workflow.estimate import cost_of
    from mocodet.workflow.planning.sources import source_of

    def figures(run: RunSettings) -> dict[str, float]:
        cost = cost_of(run, training, test, cores)
        gigabytes = {"memory_gb": cost.memory, "disk_gb": cost.disk}
        return {"minutes": cost.minutes, "cores": cores} | {
            key: math.ceil(own / 1e8) / 10 for key, own in gigabytes.items()
        }

    dpm = Run(baseline=BaselineSettings(source="hog-lbp" if dataset.format == "caltech" else "train"))
    dense = Run(baseline=BaselineSettings(source="dense"))
    try:
        training, test = dataset.partition()
        return {
            "training": figures(dpm),
            "learned": figures(dense),
            "poor_fit": source_of(dpm).poor_fit(training),
        }
    except InputError:  # a note says why it cannot be trained on
        return {"training": None, "learned": None, "poor_fit": []}


def _report(summary: dict[str, Any]) -> Iterator[str]:
    splits, labels = summary["splits"], summary["labels"]
    yield "{root}: {format} format, {images} images, {boxes} boxes\n".format_map(summary)
    yield from table(
        [["split", "images", "boxes", "images without a box"]]
        + [[name, split["images"], split["boxes"], split["empty"]] for name, split in splits.items()]
    )
    yield "\nBoxes (and their images) by split; sizes in pixels as smallest/median/largest"
    yield from table(
        [["label", *splits, "difficult", "crowd", "width", "height"]]
        + [[name, *_label_cells(label)] for name, label in labels.items()]
    )
    yield from _listing("Groups of repeated images", [", ".join(group) for group in summary["repeated"]])
    yield from _listing("Notes", summary["notes"])
    if summary["training"]:
        cost = "about {minutes} min on {cores} cores, {memory_gb} GB of memory and {disk_gb} GB of disk"
        yield "\n`mocodet train` would take " + cost.format_map(summary["training"])
        yield "`mocodet train --learned` would take " + cost.format_map(summary["learned"])
    if summary["poor_fit"]:
        yield f"Use --learned. The default, a DPM, is a poor fit: {'; '.join(summary['poor_fit'])}"


def _label_cells(label: dict[str, Any]) -> list[object]:
    counts = ["{boxes} ({images})".format_map(split) for split in label["splits"].values()]
    sizes = ["{min:.0f}/{median:.0f}/{max:.0f}".format_map(label[side]) for side in ("width", "height")]
    return [*counts, label["difficult"], label["ignore"], *sizes]


def _listing(title: str, lines: list[str]) -> Iterator[str]:
    yield f"\n{title}: {len(lines) or 'none'}"
    half = MAX_LISTED // 2
    if len(lines) > MAX_LISTED:  # the last notes are those about the whole set
        lines = [*lines[:half], f"... {len(lines) - MAX_LISTED} more, which --json lists", *lines[-half:]]
    yield from (f"  {line}" for line in lines)
