"""`mocodet info`: describe a model."""

import argparse
import json
from pathlib import Path
from typing import Any

from mocodet.cli.options import add_command, add_json, table


def add_parser(subparsers: Any) -> None:
    parser = add_command(subparsers, "info", "describe a model", "mocodet info results/demo/detector.h5", run)
    parser.add_argument("model", type=Path, metavar="FILE", help="a detector.h5 or a release 5 .mat file")
    add_json(parser)


def run(args: argparse.Namespace) -> None:
    from mocodet.detector import Detector

    (chain,) = Detector.open(args.model).chains
    summary, thresholds = chain.baseline.summary(chain.working), chain.thresholds
    classes = {label: {"threshold": thresholds[label], **own} for label, own in summary.items()}
    facts = {
        "scores": "probabilities" if chain.stages else "the SVM's",
        "baseline": chain.kind,
        "stages": ["baseline", *chain.stage_names],
        "scan": "fast" if chain.scan and chain.scan.fast else "exact",
        "backbone": None,
        "zoom": chain.working.zoom,
        "megapixels": chain.working.megapixels,
        "least_zoom": chain.working.least_zoom,
    }
    facts |= chain.baseline.facts()
    for stage in chain.stages:
        facts |= stage.facts()
    if args.json:
        print(json.dumps(facts | {"classes": classes}, indent=2))
        return
    print(f"{args.model}: {len(classes)} classes; scores are {facts['scores']}")
    print("Stages:", " -> ".join([f"baseline ({chain.kind})", *chain.stage_names]))
    if isinstance(weights := facts["backbone"], dict):
        verb = "Holds" if weights.get("included") else "Needs"
        print(f"{verb} the weights of {weights['source']}, with SHA-256 {weights['sha256']}")
    limit = f", and at most {chain.working.megapixels:g} megapixels" if chain.working.megapixels else ""
    if chain.working.least_zoom:
        limit += f" or {chain.working.least_zoom:.2g} times their size, whichever is more"
    print(f"The {facts['scan']} scan sees images at {chain.working.zoom:g} times their size{limit}")
    print(f"Above {chain.working.whole:g} megapixels it works in tiles\n" if chain.working.whole else "")
    rows = [["label", *next(iter(classes.values()))]]
    for label, own in classes.items():
        rows.append([label, *(", ".join(x) if isinstance(x, list) else x for x in own.values())])
    print(*table(rows), sep="\n")
