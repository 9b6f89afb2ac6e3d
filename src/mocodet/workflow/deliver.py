"""The files that a run leaves in `results/<run>/`."""

import json
import shutil
from pathlib import Path

import pandas as pd

from mocodet.data.detections import write_detections, write_table
from mocodet.detector import as_frame, probabilities
from mocodet.files import atomic, write_text
from mocodet.learn.folds import UNSEEN
from mocodet.metrics.rows import class_aps, mean_ap
from mocodet.workflow.config import DataSettings
from mocodet.workflow.steps import load_step
from mocodet.workflow.tables import read_images, read_truths

PROTOCOLS = {"voc07": "VOC 2007 11-point AP", "voc12": "VOC 2012 area under the curve"}


def deliver(folder: Path, conclusion: Path, data: DataSettings) -> None:
    """`conclusion` holds `Plan.delivery`, the decisions taken and the number of iterations kept."""
    files = json.loads(conclusion.read_bytes())
    images, last = read_images(files["images"]), load_step(files["last"])
    truths, tested = read_truths(files["boxes"], last.detections), images.fold == UNSEEN

    aps, deltas = {}, {}
    for step in map(load_step, files["steps"] + files["rescoring"]):
        if step.kept:
            aps[step.name], deltas[step.name] = (
                class_aps(step.detections, truths, tested, data.protocol),
                step.delta,
            )
    aps["final"] = class_aps(last.detections, truths, tested, data.protocol)
    rows = [(stage, label, round(ap, 4)) for stage, by_class in aps.items() for label, ap in by_class.items()]
    write_table(pd.DataFrame(rows, columns=["stage", "label", "ap"]), folder / "ap.csv")

    found = {label: own[tested[own.image]] for label, own in probabilities(last.detections).items()}
    write_detections(as_frame(found, images.name.tolist()), folder / "detections.csv")
    with atomic(folder / "detector.h5") as scratch:
        shutil.copyfile(files["detector"], scratch)

    width = max(map(len, [*aps, *truths])) + 2
    lines = [
        f"mAP {mean_ap(aps['final']):.2f}",
        f"protocol: {PROTOCOLS[data.protocol]}, overlap 0.5, difficult boxes ignored",
        f"split: {data.test} ({tested.sum()} images), trained on {data.train} ({(~tested).sum()} images)",
        f"iterations kept: {files['kept']} of {len(files['decisions'])}",
        "",
        *(f"{label:{width}}{ap:6.2f}".replace("   nan", "undefined") for label, ap in aps["final"].items()),
        "",
        f"{'stage':{width}}  test  delta",
        f"{'baseline':{width}}{mean_ap(aps['baseline']):6.2f}",
        *(
            f"{stage:{width}}{mean_ap(aps[stage]):6.2f}{delta:7.2f}"
            for stage, delta in list(deltas.items())[1:]
        ),
    ]
    write_text(folder / "final_map.txt", "\n".join(lines) + "\n")
