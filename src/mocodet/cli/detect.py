"""`mocodet detect`: find objects in images."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mocodet.cli.options import add_command, add_cores, cores_of, number, output_kind
from mocodet.core.errors import InputError
from mocodet.data import EXPORT_FORMATS

if TYPE_CHECKING:
    import pandas as pd

    from mocodet.batch import Batch, Item
    from mocodet.data.dataset import Dataset

EXAMPLES = """
mocodet detect --model results/demo/detector.h5 photo.jpg --draw found
mocodet detect --model results/voc07/detector.h5 holiday --classes cat dog --threshold 0.5 --out pets.csv
mocodet detect --model results/export/detector.h5 --dataset export --out results.json
mocodet detect --model results/parts/detector.h5 new-photos --as labelme --out to-correct
"""


def add_parser(subparsers: Any) -> None:
    parser = add_command(subparsers, "detect", "find objects in images", EXAMPLES, run)
    parser.add_argument(
        "images", type=Path, nargs="*", metavar="IMAGE", help="an image, a .seq video or a folder"
    )
    parser.add_argument(
        "--model",
        type=Path,
        action="append",
        required=True,
        metavar="FILE",
        help="a detector.h5 or a release 5 .mat file; repeat it for more",
    )
    parser.add_argument(
        "--out",
        type=Path,
        help="FILE.csv, FILE.json for COCO results, or a folder for the devkit's files; default: print CSV",
    )
    parser.add_argument(
        "--as",
        dest="export",
        type=str.lower,
        choices=EXPORT_FORMATS,
        help="write the images and their likely boxes into the folder --out, as a data set to correct",
    )
    parser.add_argument("--draw", type=Path, metavar="DIR", help="write each image with its boxes into DIR")
    parser.add_argument(
        "--threshold",
        type=number,
        help="default: all that a benchmark would score, and 0.5 for --draw and --as",
    )
    parser.add_argument("--classes", nargs="+", metavar="LABEL", help="default: all")
    parser.add_argument(
        "--dataset",
        type=Path,
        help="use this data set's names and ids; without IMAGE, detect in its test split",
    )
    parser.add_argument("--fast", action="store_true", help="a cascade in place of the exact scan")
    add_cores(parser)


def run(args: argparse.Namespace) -> int:
    from tqdm import tqdm

    from mocodet.batch import Batch, find_images, named
    from mocodet.data.read import read_dataset
    from mocodet.data.text import tidy

    if args.export and not args.out:
        raise InputError("--as needs --out, the folder to write the data set into")
    if not args.export:
        output_kind(args.out)
    if not (args.images or args.dataset):
        raise InputError("name an image, a folder or a --dataset")
    batch = Batch(
        tuple(args.model),
        args.classes and tuple(map(tidy, args.classes)),
        args.threshold,
        args.draw,
        args.fast,
    )
    labels, dataset = batch.detector.labels, args.dataset and read_dataset(args.dataset)
    if args.fast and any(chain.maps for chain in batch.detector.chains):
        print(
            "mocodet: this detector needs the exact scan's maps; see `mocodet train --fast`",
            file=sys.stderr,
        )
    paths, faults = find_images(args.images)
    if not args.images:
        paths = [dataset.root / path for path in dataset.subset(dataset.test_split).images["path"]]
    items = named(paths, dataset)
    if args.export:  # labelling tools show an image upright
        items = [item._replace(upright=True) for item in items]
    if args.out:
        _check_out(args, items, labels, dataset)

    found, pause = {}, 0.2 if sys.stderr.isatty() else 30
    for item, result in tqdm(
        batch.run(items, cores_of(args)), total=len(items), unit="image", delay=2, mininterval=pause
    ):
        if isinstance(result, InputError):
            faults.append(str(result))
        else:
            found[item] = result
    for fault in faults:
        print("mocodet:", fault, file=sys.stderr)
    if found:
        _write(args, found, len(items), batch, dataset)
    return 2 if faults else 0


def _check_out(
    args: argparse.Namespace, items: "list[Item]", labels: list[str], dataset: "Dataset | None"
) -> None:
    """Refuse now what could not be written after all the work."""
    from mocodet.data import exports, prelabels

    if args.export:
        if dataset and args.out.resolve().is_relative_to(dataset.root.resolve()):
            raise InputError(
                f"--out {args.out}: would add unchecked boxes to {dataset.root}; name a folder outside it"
            )
        if args.draw and args.draw.resolve().is_relative_to(args.out.resolve()):
            raise InputError(f"--draw {args.draw}: lies in the folder that --as writes anew; name another")
        prelabels.check_replaceable(args.out, [item.path for item in items])
        return
    exports.check_replaceable(args.out, labels)
    for label in labels if output_kind(args.out) == ".json" and items else ():
        exports.coco_ids(dataset, items[0].name, label)


def _write(
    args: argparse.Namespace,
    found: "dict[Item, pd.DataFrame]",
    asked: int,
    batch: "Batch",
    dataset: "Dataset | None",
) -> None:
    import pandas as pd

    from mocodet.data.detections import COLUMNS, csv_text
    from mocodet.data.exports import write_found
    from mocodet.data.prelabels import write_prelabels

    labels = batch.detector.labels
    if args.export:
        images = [(item.name, item.path, batch.likely(own)) for item, own in found.items()]
        boxes = write_prelabels(images, labels, args.export, args.out)
        print(f"Wrote {len(images)} images with {boxes} boxes into {args.out}", file=sys.stderr)
    elif args.out:
        write_found(pd.concat(found.values()), args.out, labels, dataset)
    elif args.draw:
        print(f"Drew {len(found)} of {asked} images into {args.draw}", file=sys.stderr)
    else:
        print(csv_text(pd.concat(found.values())[COLUMNS]), end="")
