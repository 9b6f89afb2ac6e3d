"""`mocodet train`: run the workflow on a data set."""

import argparse
import re
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mocodet.cli.options import (
    SPLITS,
    add_command,
    add_cores,
    add_datasets,
    add_learned,
    cores_of,
    learned_of,
    split_name,
)
from mocodet.core.errors import InputError

if TYPE_CHECKING:
    from mocodet.workflow.config import Config

EXAMPLES = """
mocodet train BCCD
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
        help="train (a DPM; the default), hog-lbp (rigid), release5, a model file, or a folder of .mat files",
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
        "--protocol", type=str.lower, choices=["voc07", "voc12", "caltech"], help="default: voc07"
    )
    add_learned(parser)
    parser.add_argument("--fast", action=switch, help="scan with the cascade, which pays for many classes")
    add_cores(parser)


def run(args: argparse.Namespace) -> None:
    from mocodet.workflow.planning.index import indexed

    folders = tuple(str(path.resolve()) for path in args.datasets)
    first = Path(folders[0])
    name = args.name or re.sub(r"[^\w.+-]+", "-", first.name).strip(".+-")
    if not args.name:
        check_free(name, lambda saved: Path(saved).resolve() == first)
    given = _given(args, folders)
    defaults = {"baseline": {"source": "train"}}
    if indexed(folders, args.format)[0].format == "caltech":
        defaults = {"baseline": {"source": "hog-lbp"}, "data": {"protocol": "caltech"}}
    train(name, given, defaults, cores_of(args))


def check_free(name: str, is_same_data: Callable[[str], bool]) -> None:
    """Refuse a folder of `results/` that holds anything but a run on this data, or a config for one."""
    from mocodet.workflow.saved import NAME, saved_runs

    if name not in ("", "cache", "tables"):
        if saved := (saved_runs(name).get(name, {}).get("data") or {}).get("folder"):
            if is_same_data(saved):
                return
        elif {path.name for path in Path("results", name).glob("[!.]*")} <= {NAME}:
            return
    raise InputError(f"results/{name} is in use for something else; choose a --name")


def train(name: str, given: dict[str, Any], defaults: dict[str, Any], cores: int) -> None:
    """Check and save a run, say what is to come, run it, and say what it left.

    `given` settings replace those that are saved, and `defaults` only fill in for missing ones.
    """
    from mocodet.core.protocols import PROTOCOLS
    from mocodet.workflow.config import load_config
    from mocodet.workflow.launch import launch, locked
    from mocodet.workflow.saved import merge, save_run, saved_runs

    with locked() as lock:
        saved, folder = saved_runs(name).get(name, {}), Path("results", name)
        settings = merge(saved if "extends" in saved else merge(defaults, saved), given)
        config = load_config({}, {name: settings})
        print(_outlook(config, name, cores), file=sys.stderr)
        save_run(name, settings)
        final = folder / PROTOCOLS[config.run(name).data.protocol].final_file
        launch([final], cores, folder / "snakemake.log", lock)
    print(f"\n{final.read_text(encoding='utf-8')}")
    print(f"See {folder / 'report.html'}. To use the detector:")
    print(f"  mocodet detect --model {shlex.quote(str(folder / 'detector.h5'))} IMAGE... --draw found")


def _given(args: argparse.Namespace, folders: tuple[str, ...]) -> dict[str, Any]:
    """The settings of the options that were given."""
    from mocodet.data.text import tidy

    data = {"folder": folders[0], "more": list(folders[1:]), "format": args.format, "protocol": args.protocol}
    data |= {
        "train": args.train,
        "test": args.test,
        "negatives": args.negatives and str(args.negatives.resolve()),
    }
    if args.test == "val" and not args.train:
        data["train"] = "train"
    sections = {
        "data": data,
        "baseline": _baseline(args.baseline),
        "training": {"mirror": args.mirror},
        "learned": learned_of(args) if args.learned or args.backbone else {},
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


def _outlook(config: "Config", name: str, cores: int) -> str:
    """It also finds every fault in the settings and the data."""
    from mocodet.cli.estimate import minutes
    from mocodet.workflow.planning.downloads import missing_models
    from mocodet.workflow.planning.inputs import sides_of
    from mocodet.workflow.planning.plan import Plan
    from mocodet.workflow.planning.sources import source_of

    run = config.run(name)
    training, test = sides_of(run.data, source_of(run))
    lines = [f"{training.format} format: {len(training.images)} training and {len(test.images)} test images"]
    if not missing_models(run, config.downloads):
        lines.append(f"Classes: {', '.join(Plan(run).record.inputs.labels)}")
        lines.append(
            f"From scratch this takes about {minutes(run, training, test, cores)} min on {cores} cores"
        )
    return "\n".join(lines)
