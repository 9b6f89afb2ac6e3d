"""`mocodet detect`: find objects in images."""

import argparse
import sys
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import mocodet

if TYPE_CHECKING:
    import pandas as pd

    from mocodet.detector import Detector

IMAGES_PER_WORKER = 6  # a worker takes as long to start as a few images take to scan


def add_parser(subparsers: Any) -> None:
    summary = "find objects in images"
    parser = subparsers.add_parser("detect", help=summary, description=summary)
    parser.add_argument("images", type=Path, nargs="+", metavar="IMAGE", help="an image, or a folder of them")
    parser.add_argument(
        "--model",
        type=Path,
        action="append",
        required=True,
        metavar="FILE",
        help="a detector.h5 or a release 5 .mat file; repeat it for more",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.csv")
    parser.add_argument(
        "--threshold", type=float, help="default: every detection that the benchmark would score"
    )
    parser.add_argument("--cores", type=int, metavar="N", help="default: all")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    import joblib
    import pandas as pd

    from mocodet.data.detections import write_detections
    from mocodet.data.images import image_names

    if args.out.suffix.lower() != ".csv":  # `--out *.jpg` would otherwise overwrite a photograph
        raise mocodet.InputError(f"--out {args.out}: the name must end in .csv")
    models, paths = tuple(args.model), _image_files(args.images)
    workers = _workers(_load(models), paths, args.cores or joblib.cpu_count())
    tasks = (joblib.delayed(_detect)(models, path, args.threshold) for path in paths)
    frames = []
    for name, frame in zip(
        image_names(paths), joblib.Parallel(workers, return_as="generator")(tasks), strict=True
    ):
        frames.append(frame.assign(image=name))
        if len(frames) % 100 == 0:
            print(f"{len(frames)} of {len(paths)} images", file=sys.stderr)
    write_detections(pd.concat(frames), args.out)


def _image_files(arguments: list[Path]) -> list[Path]:
    from mocodet.data.images import SUFFIXES

    paths = []
    for path in arguments:
        inside = (file for file in path.rglob("[!.]*") if file.suffix.lower() in SUFFIXES)
        if not (found := sorted(inside) if path.is_dir() else [path]):
            raise mocodet.InputError(f"{path}: this folder holds no images")
        paths += found
    return list(dict.fromkeys(paths))


def _workers(detector: "Detector", paths: list[Path], cores: int) -> int:
    """As many as the images repay and memory allows. A bad image is refused here, before any is scanned."""
    import psutil

    from mocodet.data.images import inspect_image
    from mocodet.dpm.baseline import scan_memory

    needs = [scan_memory(detector.models, *inspect_image(path).size, path) for path in paths]
    room = psutil.virtual_memory().available // max(needs)
    return max(min(cores, len(paths) // IMAGES_PER_WORKER, room), 1)


_load = cache(mocodet.load)


def _detect(models: tuple[Path, ...], path: Path, threshold: float | None) -> "pd.DataFrame":
    return _load(models).detect(path, threshold)
