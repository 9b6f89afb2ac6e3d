"""The files that a run leaves in `results/<run>/`."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd

from mocodet.chain import probabilities
from mocodet.core.files import atomic, write_text
from mocodet.data.caltech_results import write_results
from mocodet.data.detections import write_detections, write_table
from mocodet.detector import as_frame
from mocodet.jobs.labels import read_truths
from mocodet.metrics.rows import mean_figure
from mocodet.report.faults import unlabelled
from mocodet.workflow.delivery.conclusion import Conclusion
from mocodet.workflow.planning.index import read_summary


def deliver(folder: Path, done: Conclusion) -> None:
    names, column = done.images.name.tolist(), done.protocol.column
    rows = [(stage, label, round(x, 4)) for stage, own in done.figures.items() for label, x in own.items()]
    write_table(pd.DataFrame(rows, columns=["stage", "label", column]), folder / f"{column}.csv")
    write_detections(found := as_frame(done.final, names), folder / "detections.csv")
    write_detections(as_frame(done.baseline, names), folder / "baseline.csv")
    if read_summary(done.plan["inputs"]["dataset"])["format"] == "caltech":
        write_results(found, done.images.name[done.tested].tolist(), folder / "res")

    roles = {"image": names, "split": np.where(done.tested, "test", "train"), "fold": done.images.fold}
    write_table(pd.DataFrame(roles).sort_values("image"), folder / "split.csv")
    labelled = read_truths(done.plan["inputs"]["training_boxes"], done.truths)
    suspects = {
        label: unlabelled(own[~done.tested[own.image]], labelled[label])
        for label, own in probabilities(done.last.detections).items()
    }
    suspicious = as_frame(suspects, names).sort_values("score", ascending=False, kind="stable")
    write_detections(suspicious, folder / "missing_labels.csv")

    with atomic(folder / "detector.h5") as scratch:
        shutil.copyfile(done.files["detector"], scratch)
    write_text(folder / done.protocol.final_file, "\n".join(_summary(done)) + "\n")


def _summary(done: Conclusion) -> list[str]:
    data, figures, tested = done.run.data, done.figures, done.tested
    width = max(map(len, [*figures, *done.truths])) + 2
    deltas = {name: f"{delta:7.2f}" for name, delta in done.deltas.items()}
    remarks = dict.fromkeys(set(done.steps) - set(done.kept), "  not kept")
    return [
        f"{done.protocol.measure} {mean_figure(figures['final']):.2f}",
        f"protocol: {done.protocol.title}",
        f"split: {data.test} ({tested.sum()} images), trained on {data.train} ({(~tested).sum()} images)",
        "iterations kept: {} of {}".format(*done.iterations),
        "",
        *(f"{label:{width}}{x:6.2f}".replace("   nan", "undefined") for label, x in figures["final"].items()),
        "",
        f"{'stage':{width}}  test  delta",
        *(
            f"{stage:{width}}{mean_figure(own):6.2f}{deltas.get(stage, '')}{remarks.get(stage, '')}"
            for stage, own in figures.items()
        ),
    ]
