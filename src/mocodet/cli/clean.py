"""`mocodet clean`: free the disk space that runs keep for a rerun."""

import argparse
from typing import Any

from mocodet.cli.options import add_command

EXAMPLES = """
mocodet clean --dry-run
mocodet clean BCCD
"""


def add_parser(subparsers: Any) -> None:
    summary = "free results/cache, which only makes reruns quicker; every run's results stay"
    parser = add_command(subparsers, "clean", summary, EXAMPLES, run)
    parser.add_argument("names", nargs="*", metavar="NAME", help="the runs in results/; default: all")
    parser.add_argument("--dry-run", action="store_true", help="only say how much it would free")


def run(args: argparse.Namespace) -> None:
    from mocodet.workflow.delivery.pruning import clean

    names = [name.removeprefix("results/").rstrip("/") for name in args.names]
    freed = clean(names, args.dry_run)
    print(f"{'Would free' if args.dry_run else 'Freed'} {freed / 1e6:,.1f} MB")
