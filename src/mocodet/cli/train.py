"""`mocodet train`: run the workflow on a data set."""

import argparse
import shlex
from pathlib import Path
from typing import Any

from mocodet.cli.options import (
    SPLITS,
    add_command,
    add_cores,
    add_datasets,
    add_learned,
    cores_of,
    learned_of,
    positive,
    split_name,
    table,
)
from mocodet.core.errors import InputError

EXAMPLES = """
mocodet train BCCD
mocodet train photos --learned --minutes 5
mocodet train parts parts-corrected --test val
mocodet train export --name signs --classes stop yield --no-mirror --negatives empty-roads
"""


def add_parser(subparsers: Any) -> None:
    parser = add_command(
        subparsers, "train", "train a detector on your own images, into results/NAME", EXAMPLES, run
    )
    add_datasets(parser)
    parser.add_argument("--name", help="default: the first data set's folder's")
    parser.add_argument("--classes", nargs="+", metavar="LABEL", help="default: all")
    parser.add_argument(
        "--baseline",
        metavar="SOURCE",
        help="train (a DPM; the default), dense (as --learned), hog-lbp (rigid), release5, a model file, "
        "or a folder of .mat files",
    )
    parser.add_argument("--negatives", type=Path, metavar="DIR", help="more images, without any object")
    switch = argparse.BooleanOptionalAction
    parser.add_argument(
        "--mirror", action=switch, help="default: on; off for classes with a handedness, such as letters"
    )
    for side, default in [("train", "trainval"), ("test", "test, or else val")]:
        parser.add_argument(
            f"--{side}",
            type=split_name,
            choices=SPLITS[:-1],
            help=f"the split to {side} on; default: {default}",
        )
    parser.add_argument(
        "--protocol",
        type=str.lower,
        choices=["voc07", "voc12", "caltech"],
        help="default: voc12, the area under the curve; a saved run keeps its own",
    )
    add_learned(parser, "the dense baseline on a frozen network; with another --baseline, add its features")
    parser.add_argument(
        "--minutes", type=positive, metavar="N", help="--learned, with about this long to learn on two cores"
    )
    parser.add_argument("--fast", action=switch, help="scan with the cascade, which pays for many classes")
    add_cores(parser)


def run(args: argparse.Namespace) -> None:
    from mocodet.workflow.training import train_on

    print_results(train_on(args.datasets, args.name, _given(args), cores_of(args)))


def print_results(final: Path) -> None:
    """From the file of a finished run's figures."""
    from mocodet.metrics.by_class import as_text, read_class_table
    from mocodet.workflow.delivery.deliver import BY_CLASS

    headline = final.read_text(encoding="utf-8").partition("\n\n")[0]
    print(f"\n{headline}\n")
    print(*table(as_text(read_class_table(final.with_name(BY_CLASS)))), sep="\n")
    print("\nPrecision, recall and F1 are at the detector's thresholds, chosen on the training images.")
    print(f"See {final.with_name('report.html')}. To use the detector:")
    print(
        f"  mocodet detect --model {shlex.quote(str(final.with_name('detector.h5')))} IMAGE... --draw found"
    )


def _given(args: argparse.Namespace) -> dict[str, Any]:
    """The settings of the options that were given."""
    from mocodet.data.text import tidy

    data = {"format": args.format, "protocol": args.protocol, "train": args.train, "test": args.test}
    data["negatives"] = args.negatives and str(args.negatives.resolve())
    if args.test == "val" and not args.train:
        data["train"] = "train"
    baseline, learned = _baseline(args.baseline), learned_of(args) if args.learned or args.backbone else {}
    if args.minutes and args.baseline not in (None, "dense"):
        raise InputError(f"--minutes is for the dense baseline, not for --baseline {args.baseline}")
    if args.baseline == "dense" or (args.baseline is None and (learned or args.minutes)):
        baseline, learned = {"source": "dense"}, learned | {"enabled": False}
    sections = {
        "data": data,
        "baseline": baseline,
        "dense": {"minutes": args.minutes},
        "training": {"mirror": args.mirror},
        "learned": learned,
        "scan": {"fast": args.fast},
    }
    given: dict[str, Any] = {"classes": list(map(tidy, args.classes))} if args.classes else {}
    for section, values in sections.items():
        if chosen := {key: value for key, value in values.items() if value is not None}:
            given[section] = chosen
    return given


def _baseline(source: str | None) -> dict[str, Any]:
    """A word is a source's name, unless it is a model file's, or that of a folder of release 5's models."""
    if source is None or not Path(source).exists():
        return {"source": source}
    path = Path(source).resolve()
    if path.is_file():
        return {"source": str(path)}
    if source == path.name and not any(path.glob("*.mat")):  # such as `train`, beside a data set's train/
        return {"source": source}
    return {"source": "release5", "folder": str(path)}
