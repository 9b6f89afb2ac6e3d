"""`mocodet export`: write a dense baseline as one ONNX file."""

import argparse
from pathlib import Path
from typing import Any

from mocodet.cli.options import add_command, add_cores, cores_of, table
from mocodet.core.errors import InputError

EXAMPLES = """
mocodet export --model results/photos/detector.h5 --out photos.onnx
"""


def add_parser(subparsers: Any) -> None:
    summary = "write a detector's dense baseline as one ONNX file, from an image to its boxes"
    parser = add_command(subparsers, "export", summary, EXAMPLES, run)
    parser.add_argument("--model", type=Path, required=True, metavar="FILE", help="a detector.h5")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="its name ends in .onnx")
    parser.add_argument("--no-score", action="store_true", help="do not try it on the run's test images")
    add_cores(parser)


def run(args: argparse.Namespace) -> None:
    from mocodet.core.files import write_bytes
    from mocodet.detector import Detector
    from mocodet.metrics.by_class import as_text, read_class_table
    from mocodet.workflow.delivery.deliver import BY_CLASS, DELIVERED_PLAN, DETECTOR
    from mocodet.workflow.delivery.exporting import scored
    from mocodet.workflow.planning.record import Record

    if args.out.suffix.lower() != ".onnx" or args.out.is_dir():
        raise InputError(f"--out {args.out}: it must be a file whose name ends in .onnx")
    (chain,) = Detector.open(args.model).chains
    write_bytes(args.out, model := chain.baseline.exported(chain.working))
    print(f"Wrote {args.out}, {len(model) / 1e6:.0f} MB", flush=True)
    if args.no_score:
        return
    plan, figures = map(args.model.with_name, (DELIVERED_PLAN, BY_CLASS))
    try:
        if args.model.name != DETECTOR or not (plan.exists() and figures.exists()):
            raise InputError(f"{args.model} does not lie in the folder of its run")
        own = scored(model, chain, Record.read(plan), cores_of(args))
    except InputError as error:
        print(f"It was not scored: {error}")
        return
    (*_, first, second), *_, whole = as_text(read_class_table(figures))
    rows = [
        ["On the test images", first, second],
        [args.out, *as_text(own)[-1][-2:]],
        [args.model, *whole[-2:]],
    ]
    print(*table(rows), sep="\n")
