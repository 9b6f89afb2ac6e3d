"""`mocodet train`: run the workflow on a data set."""

import argparse
import re
import shlex
import sys
from pathlib import Path
from typing import Any

from mocodet.cli.options import add_command, add_cores, add_dataset, add_learned, cores_of, learned_of
from mocodet.core.errors import InputError

EXAMPLES = """
mocodet train BCCD
mocodet train export --name signs --classes stop yield --no-mirror --negatives empty-roads
"""


def add_parser(subparsers: Any) -> None:
    parser = add_command(
        subparsers, "train", "train a detector on your own images, into results/NAME", EXAMPLES, run
    )
    add_dataset(parser)
    parser.add_argument("--name", help="default: the data set's folder's")
    parser.add_argument("--classes", nargs="+", metavar="LABEL", help="default: all")
    parser.add_argument(
        "--baseline",
        metavar="SOURCE",
        help="train (a DPM; the default), hog-lbp (rigid), release5, a model file, or a folder of .mat files",
    )
    parser.add_argument("--negatives", type=Path, metavar="DIR", help="more images, without any object")
    parser.add_argument(
        "--no-mirror", action="store_true", help="for classes with a handedness, such as letters"
    )
    parser.add_argument(
        "--protocol", type=str.lower, choices=["voc07", "voc12", "caltech"], help="default: voc07"
    )
    add_learned(parser)
    parser.add_argument(
        "--fast", action="store_true", help="scan with the cascade, which pays for many classes"
    )
    add_cores(parser)


def run(args: argparse.Namespace) -> None:
    from mocodet.data.text import tidy
    from mocodet.workflow.launch import saved_settings
    from mocodet.workflow.planning.index import indexed

    folder = str(args.dataset.resolve())
    name = args.name or re.sub(r"[^\w.+-]+", "-", Path(folder).name).strip(".+-")
    taken = (
        any(Path("results", name).glob("*")) and saved_settings(name).get("data", {}).get("folder") != folder
    )
    if not args.name and (taken or name in ("", "cache", "tables")):
        raise InputError(f"results/{name} is in use for something else; choose a --name")

    pedestrians = indexed(folder, args.format)[0].format == "caltech"
    source = args.baseline or ("hog-lbp" if pedestrians else "train")
    baseline = {"source": source}
    if source not in ("train", "hog-lbp", "release5"):
        path = str(Path(source).resolve())
        baseline = {"source": "release5", "folder": path} if Path(path).is_dir() else {"source": path}
    data = {
        "folder": folder,
        "format": args.format,
        "negatives": args.negatives and str(args.negatives.resolve()),
        "protocol": args.protocol or ("caltech" if pedestrians else "voc07"),
    }
    classes = args.classes and list(map(tidy, args.classes))
    settings = {
        "data": data,
        "classes": classes,
        "baseline": baseline,
        "training": {"mirror": not args.no_mirror},
        "learned": learned_of(args),
        "scan": {"fast": args.fast},
    }
    train(name, settings, cores_of(args))


def train(name: str, settings: dict[str, Any], cores: int) -> None:
    """Check and save a run, say what is to come, run it, and say what it left."""
    from mocodet.cli.estimate import minutes
    from mocodet.metrics.protocols import PROTOCOLS
    from mocodet.workflow.launch import launch, save_run, with_run
    from mocodet.workflow.planning.inputs import missing_models, partition, prepare

    config = with_run(name, settings)
    run, folder = config.runs[name], Path("results", name)
    training, test = partition(run.data)
    news = f"{training.format} format: {len(training.images)} training and {len(test.images)} test images"
    if not missing_models(run, config.downloads):
        news += f"\nClasses: {', '.join(prepare(run).labels)}"
        news += f"\nFrom scratch this takes about {minutes(run, training, test, cores)} min on {cores} cores"
    print(news, file=sys.stderr)

    save_run(name, settings)
    launch([final := folder / PROTOCOLS[run.data.protocol].final_file], cores, folder / "snakemake.log")
    print(f"\n{final.read_text(encoding='utf-8')}")
    print(f"See {folder / 'report.html'}. To use the detector:")
    print(f"  mocodet detect --model {shlex.quote(str(folder / 'detector.h5'))} IMAGE... --draw found")
