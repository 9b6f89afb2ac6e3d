"""`mocodet info`: describe a model."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mocodet.cli.options import add_command, add_json, table


def add_parser(subparsers: Any) -> None:
    parser = add_command(subparsers, "info", "describe a model", "mocodet info results/demo/detector.h5", run)
    parser.add_argument("model", type=Path, metavar="FILE", help="a detector.h5 or a release 5 .mat file")
    add_json(parser)


def run(args: argparse.Namespace) -> None:
    from mocodet.detector import Detector
    from mocodet.stages.learned import Learned

    (chain,) = Detector.open(args.model).chains
    classes: dict[str, dict[str, Any]] = {}
    for model in chain.baseline.models:
        sizes = dict(
            zip((own.view for own in model.components), model.root_sizes - 2 * model.margin, strict=True)
        )
        pixels = model.cell / chain.working.zoom / (1 + model.extra_octave)
        classes[model.label] = {
            "features": "FHOG and LBP" if model.sampling.lbp else "FHOG",
            "components": len(model.components),
            "parts": model.n_parts,
            "smallest windows": [f"{cols * pixels:.0f}x{rows * pixels:.0f}" for rows, cols in sizes.values()],
        }
    weights = [asdict(stage.backbone.weights) for stage in chain.stages if isinstance(stage, Learned)]
    facts = {
        "scores": "probabilities" if chain.stages else "the SVM's",
        "stages": ["baseline", *chain.stage_names],
        "scan": "fast" if chain.scan and chain.scan.fast else "exact",
        "backbone": weights[0] if weights else None,
        "zoom": chain.working.zoom,
        "megapixels": chain.working.megapixels,
    }
    if args.json:
        print(json.dumps(facts | {"classes": classes}, indent=2))
        return
    print(f"{args.model}: {len(classes)} classes; scores are {facts['scores']}")
    print("Stages:", " -> ".join(["baseline", *chain.stage_names]))
    for own in weights:
        print(f"Needs the weights of {own['source']}, with SHA-256 {own['sha256']}")
    limit = f", and at most {chain.working.megapixels:g} megapixels" if chain.working.megapixels else ""
    print(f"The {facts['scan']} scan sees images at {chain.working.zoom:g} times their size{limit}\n")
    rows = [
        [label, *(", ".join(x) if isinstance(x, list) else x for x in own.values())]
        for label, own in classes.items()
    ]
    print(*table([["label", *next(iter(classes.values()))], *rows]), sep="\n")
