"""`mocodet rescore`: add context to any detector's output."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mocodet.cli.options import (
    SPLITS,
    add_command,
    add_cores,
    add_dataset,
    add_first_class_id,
    add_label_map,
    add_learned,
    cores_of,
    described,
    learned_of,
    output_kind,
    split_name,
    table,
)
from mocodet.core.errors import InputError

if TYPE_CHECKING:
    from mocodet.data.dataset import Dataset

FIT = "mocodet rescore fit my-images yolo-val.csv --split val --out context.h5"
APPLY = "mocodet rescore apply context.h5 yolo-new.csv --images new-images --out rescored.csv"


def add_parser(subparsers: Any) -> None:
    summary = "add context to any detector's output"
    parser = subparsers.add_parser(
        "rescore", help=summary, **described(f"{summary.capitalize()}.", f"{FIT}\n{APPLY}")
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    fitting = add_command(commands, "fit", "learn from a detector's boxes in labelled images", FIT, fit)
    add_dataset(fitting)
    applying = add_command(commands, "apply", "rescore more of that detector's boxes", APPLY, apply)
    applying.add_argument("model", type=Path, metavar="MODEL", help="what `fit` wrote")
    for own in (fitting, applying):
        own.add_argument(
            "detections", type=Path, metavar="DETECTIONS", help="in any format that `evaluate` reads"
        )
        add_label_map(own)
        add_cores(own)

    fitting.add_argument("--out", type=Path, required=True, metavar="MODEL", help="FILE.h5")
    fitting.add_argument(
        "--split", type=split_name, choices=SPLITS, help="default: trainval, unless it has no detections"
    )
    add_first_class_id(fitting)
    add_learned(fitting, "add a frozen network's features")
    applying.add_argument(
        "--out", type=Path, required=True, help="FILE.csv, FILE.json, or a folder for the devkit's files"
    )
    images = applying.add_mutually_exclusive_group()
    images.add_argument("--images", type=Path, metavar="DIR", help="look at the images too, which gains more")
    images.add_argument(
        "--dataset", type=Path, help="the same, finding them by this data set's names and ids"
    )


def fit(args: argparse.Namespace) -> None:
    from mocodet.data.align import aligned_rows
    from mocodet.data.detections import COLUMNS
    from mocodet.data.read import read_dataset
    from mocodet.data.text import tidy
    from mocodet.rescore.fit import fit_rescorer
    from mocodet.rescore.rescorer import VARIANTS

    _check_model_name(args.out)
    learned, dataset = learned_of(args), read_dataset(args.dataset, args.format)
    notes: list[str] = []
    found = aligned_rows(
        args.detections, dataset, args.split or "trainval", args.label_map, notes, args.first_class_id
    )
    splits = found["image"].map(dataset.images.set_index("image")["split"])
    split = args.split or ("test" if (splits == "test").all() else "trainval")
    used = found["image"].isin(dataset.subset(split).images["image"]) & found["label"].notna()
    print(
        *(f"Note: {note}" for note in notes),
        f"Fitting to {used.sum()} detections in {found['image'][used].nunique()} images of {split}",
        sep="\n",
        file=sys.stderr,
    )

    names = dict(zip(map(tidy, found["written_label"][used]), found["label"][used], strict=True))
    found = found.loc[used, COLUMNS]
    rescorer, gains = fit_rescorer(dataset, found, names, args.detections, learned, cores_of(args))
    rescorer.save(args.out)
    rows = [["label", "AP", *(name.replace("-", " ") for name in VARIANTS.values())]]
    for label, first in gains[True].iterrows():
        rows.append(
            [label, f"{first.ap - first.gain:.1f}", *(_gain(gains[key].loc[label]) for key in VARIANTS)]
        )
    print("Out-of-fold gain in AP (the area under the curve), with its 95% interval.")
    print("A class in brackets has no clear gain, and keeps its scores.\n")
    print(*table(rows), sep="\n")


def apply(args: argparse.Namespace) -> None:
    from mocodet.data.align import aligned_images
    from mocodet.data.detections import check_pixels, read_written
    from mocodet.data.exports import check_replaceable, write_found
    from mocodet.data.label_map import LabelMap, listing
    from mocodet.data.text import tidy
    from mocodet.rescore.apply import rescored
    from mocodet.rescore.rescorer import Rescorer

    output_kind(args.out)
    if args.out.resolve() in (args.detections.resolve(), args.detections.resolve().parent):
        raise InputError(f"--out {args.out}: would replace the detector's own scores; choose another name")
    rescorer, dataset = Rescorer.open(args.model), _images(args)
    classes = rescorer.variants[True].labels
    names = {label: label for label in classes} | rescorer.names
    names |= LabelMap.read(args.label_map).entries if args.label_map else {}
    if dataset:
        written = aligned_images(args.detections, dataset, dataset.test_split)
    else:
        written = read_written(args.detections, lambda name: False, names)
        written["written"] = written["image"]
        check_pixels(written, args.detections)
    check_replaceable(args.out, written["label"].unique())
    found = written.assign(label=written["label"].map(tidy).map(names))
    if len(found) and not found["label"].isin(classes).any():
        raise InputError(
            f"{args.detections}: has none of the model's labels, {listing(classes)}; use --label-map"
        )
    scores = rescored(args.model, found, args.detections, dataset, cores_of(args))
    written.loc[scores.index, "score"] = scores
    write_found(written.assign(image=written["written"]), args.out, written["label"].unique())
    print(f"Rescored {len(scores)} of {len(written)} detections into {args.out}", file=sys.stderr)


def _check_model_name(out: Path) -> None:
    from mocodet.rescore.rescorer import Rescorer

    if out.suffix.lower() != ".h5" or out.is_dir():
        raise InputError(f"--out {out}: the model's name must end in .h5")
    if out.exists():
        try:
            Rescorer.open(out)
        except InputError:
            raise InputError(
                f"--out {out}: would replace a file that `rescore fit` did not write; choose another name"
            ) from None


def _images(args: argparse.Namespace) -> Dataset | None:
    from mocodet.data.read import read_dataset, read_unlabelled

    return read_dataset(args.dataset) if args.dataset else args.images and read_unlabelled(args.images)


def _gain(row: Any) -> str:
    from mocodet.report.comparison import MEAN

    text = f"{row.gain:+.1f}, {row.low:+.1f} to {row.high:+.1f}"
    return text if row.changed or row.name == MEAN else f"[{text}]"
