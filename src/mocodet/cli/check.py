"""`mocodet check`: describe a data set and all that was repaired or skipped in reading it."""

import argparse
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

MAX_LISTED = 30


def add_parser(subparsers: Any) -> None:
    summary = "describe a data set, and what was repaired or skipped in reading it"
    parser = subparsers.add_parser("check", help=summary, description=summary)
    add_dataset_arguments(parser)
    parser.add_argument("--draw", type=Path, metavar="DIR", help="write each image with its boxes into DIR")
    parser.set_defaults(run=run)


def add_dataset_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "dataset", type=Path, metavar="DATASET", help="a folder in the VOC, COCO or YOLO format"
    )
    parser.add_argument(
        "--format",
        type=str.lower,
        choices=["voc", "coco", "yolo"],
        help="default: recognised from the folder",
    )
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> None:
    from mocodet.data.read import read_dataset
    from mocodet.data.summary import summarise

    dataset = read_dataset(args.dataset, args.format)
    summary = summarise(dataset)
    print(json.dumps(summary, indent=2) if args.json else "\n".join(_report(summary)))
    if args.draw:
        from mocodet.data.draw import draw_dataset

        draw_dataset(dataset, args.draw)


def table(rows: Sequence[Sequence[object]]) -> Iterator[str]:
    """Lines in which the first column is aligned left and the others right."""
    cells = [[str(cell) for cell in row] for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    for name, *values in cells:
        yield "  ".join([name.ljust(first), *map(str.rjust, values, widths)])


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
