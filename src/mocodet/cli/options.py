"""What the commands share: their help, some options, and tables as text."""

import argparse
import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from textwrap import indent
from typing import Any

from mocodet.core.errors import InputError
from mocodet.data import FORMATS

SPLITS = ["train", "val", "trainval", "test", "all"]


def add_command(
    subparsers: Any, name: str, summary: str, examples: str, run: Callable
) -> argparse.ArgumentParser:
    parser = subparsers.add_parser(
        name, help=summary, **described(f"{summary[0].upper()}{summary[1:]}.", examples)
    )
    parser.set_defaults(run=run)
    return parser


def described(description: str, examples: str) -> dict[str, Any]:
    epilog = "examples:\n" + indent(examples.strip(), "  ")
    return {
        "description": description,
        "epilog": epilog,
        "formatter_class": argparse.RawDescriptionHelpFormatter,
    }


def add_dataset(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", type=Path, metavar="DATASET", help="a folder of labelled images")
    _add_format(parser)


def add_datasets(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "datasets",
        type=Path,
        nargs="+",
        metavar="DATASET",
        help="a folder of labelled images; further ones add to the first, in any mix of formats",
    )
    _add_format(parser)


def _add_format(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--format",
        type=str.lower,
        choices=FORMATS,
        metavar="FORMAT",
        help=f"{', '.join(FORMATS)}; default: recognised from the folder",
    )


def add_label_map(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--label-map",
        type=Path,
        metavar="FILE",
        help="lines of the detector's label, a comma and the data set's",
    )


def add_first_class_id(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--first-class-id",
        type=int,
        choices=(0, 1),
        help="the detector's number for the data set's first class; default: as the file shows",
    )


def add_learned(parser: argparse.ArgumentParser, meaning: str) -> None:
    parser.add_argument("--learned", action="store_true", help=f"{meaning}; needs the extra `learned`")
    parser.add_argument(
        "--backbone",
        metavar="NAME",
        help="--learned, with this network: a name on the Hugging Face hub, or a folder",
    )


def learned_of(args: argparse.Namespace) -> dict[str, Any]:
    """The settings. Weights are looked for at once, and a folder is made absolute."""
    from mocodet.features.backbone.weights import Weights

    chosen = {"backbone": Weights.find(args.backbone).source} if args.backbone else {}
    return {"enabled": args.learned or bool(chosen), **chosen}


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_cores(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cores", type=count, metavar="N", help="default: all")


def cores_of(args: argparse.Namespace) -> int:
    import joblib

    return min(vars(args).get("cores") or joblib.cpu_count(), joblib.cpu_count())


def output_kind(out: Path | None) -> str:
    """`.csv`, `.json`, or nothing for a folder."""
    if out is None or out.is_dir():
        return ""
    suffix = out.suffix.lower()
    # `--out *.jpg` must not cost a photograph.
    if suffix not in (".csv", ".json") and (suffix or out.exists()):
        raise InputError(f"--out {out}: the name must end in .csv or .json, or be a folder's")
    return suffix


def split_name(name: str) -> str:
    return "val" if name.lower() == "valid" else name.lower()


def count(text: str) -> int:
    return int(positive(str(int(text))))


def positive(text: str) -> float:
    if (value := number(text)) <= 0:
        raise argparse.ArgumentTypeError(f"{text} is not above 0")
    return value


def number(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError(text)
    return value


def table(rows: Sequence[Sequence[object]]) -> Iterator[str]:
    """Lines in which the first column is aligned left and the others right."""
    cells = [[str(cell) for cell in row] for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    for name, *values in cells:
        yield "  ".join([name.ljust(first), *map(str.rjust, values, widths, strict=True)])
