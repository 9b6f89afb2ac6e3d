"""`mocodet demo`: draw a small data set, and train on it."""

import argparse
from pathlib import Path
from typing import Any

from mocodet.cli.options import add_command, add_cores, cores_of, count
from mocodet.cli.train import print_results

SETTINGS = {  # the drawings are simple
    "baseline": {"source": "train"},
    "training": {"root_rounds": 1, "part_rounds": 2, "round_megapixels": 2},
    "appearance": {"codebook": {"gradient_words": 8, "colour_words": 8, "images": 20}},
    "maps": {"lattice": {"width": 21, "height": 7, "levels": 5}},  # far enough to see the other wheel
    "evolution": {"max_iterations": 2},
    "topic_context": {"topics": 3},
}


def add_parser(subparsers: Any) -> None:
    summary = "draw a small data set in which context matters, and train on it, into results/demo"
    parser = add_command(subparsers, "demo", summary, "mocodet demo", run)
    parser.add_argument("--images", type=count, default=200, metavar="N", help="default: 200")
    parser.add_argument("--name", default="demo", help="its folder in results/; default: demo")
    add_cores(parser)


def run(args: argparse.Namespace) -> None:
    from mocodet.data.demo import ANNOTATIONS, write_demo
    from mocodet.workflow.saved import save_run
    from mocodet.workflow.training import check_free, train

    home = Path("results", args.name)
    check_free(args.name, lambda saved: Path(saved).parent == home and Path(saved).match("images-*"))
    folder = home / f"images-{args.images}"
    if not (folder / ANNOTATIONS).exists():
        save_run(args.name, {"data": {"folder": str(folder)}})  # first, so that the folder is known as ours
        write_demo(folder, args.images)
    print_results(train(args.name, {"data": {"folder": str(folder)}}, SETTINGS, cores_of(args)))
