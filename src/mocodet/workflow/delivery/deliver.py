"""The files that a run leaves in `results/<run>/`."""

from pathlib import Path

import numpy as np
import pandas as pd

from mocodet.chain import probabilities
from mocodet.core.files import write_bytes, write_text
from mocodet.core.protocols import Protocol
from mocodet.data.caltech_results import write_results
from mocodet.data.detections import write_detections, write_table
from mocodet.detector import as_frame
from mocodet.jobs.annotations import read_truths
from mocodet.jobs.job import Job
from mocodet.metrics.rows import mean_figure
from mocodet.report.faults import unlabelled
from mocodet.workflow.delivery.conclusion import Conclusion
from mocodet.workflow.delivery.links import link_stages, unlink_stages
from mocodet.workflow.planning.index import read_summary

BY_CLASS = "by_class.csv"
TABLES = [BY_CLASS, "detections.csv", "baseline.csv", "split.csv", "missing_labels.csv"]
DETECTOR, REPORT = "detector.h5", "report.html"
FIGURES = "figures.txt"  # in each iteration's folder
DELIVERED_PLAN = ".plan.json"  # what the results were made from, which `prune` keeps


def delivered(protocol: Protocol) -> list[str]:
    """A finished run's files. The first two are named after its metric."""
    return [protocol.final_file, f"{protocol.column}.csv", *TABLES, DETECTOR, REPORT]


class ReportJob(Job):
    name = "report"

    conclusion: Path

    def run(self, out: Path) -> None:
        from mocodet.workflow.delivery.report import write_report  # planning does without matplotlib

        write_report(out, Conclusion(self.conclusion))


class DeliveryJob(Job):
    name = "delivery"

    conclusion: Path

    def run(self, out: Path) -> None:
        deliver(out.parent, Conclusion(self.conclusion))


def deliver(folder: Path, done: Conclusion) -> None:
    names, column = done.images.name.tolist(), done.protocol.column
    rows = [(stage, label, round(x, 4)) for stage, own in done.figures.items() for label, x in own.items()]
    write_table(pd.DataFrame(rows, columns=["stage", "label", column]), folder / f"{column}.csv")
    write_table(done.by_class, folder / BY_CLASS)
    write_detections(found := as_frame(done.final, names), folder / "detections.csv")
    write_detections(as_frame(done.baseline, names), folder / "baseline.csv")
    if read_summary(done.plan.inputs.dataset)["format"] == "caltech":
        write_results(found, done.images.name[done.tested].tolist(), folder / "res")

    roles = {"image": names, "split": np.where(done.tested, "test", "train"), "fold": done.images.fold}
    write_table(pd.DataFrame(roles).sort_values("image"), folder / "split.csv")
    labelled = read_truths(done.plan.inputs.whole_training_boxes, done.last.detections)
    everywhere = {label: done.wholes.joined(own) for label, own in done.last.detections.items()}
    suspects = {
        label: unlabelled(own[~done.tested[own.image]], labelled[label])
        for label, own in probabilities(everywhere).items()
    }
    suspicious = as_frame(suspects, names).sort_values("score", ascending=False, kind="stable")
    write_detections(suspicious, folder / "missing_labels.csv")

    _link(folder, done)
    write_bytes(folder / DELIVERED_PLAN, done.outcome.plan.read_bytes())
    write_bytes(folder / DETECTOR, done.ending.detector.read_bytes())
    write_text(folder / done.protocol.final_file, "\n".join(_summary(done)) + "\n")


def _link(folder: Path, done: Conclusion) -> None:
    """The stages that led to these results, and each iteration's figures."""
    plan, ran = done.plan, done.iterations[1]
    phases = ["baseline", *(f"iteration-{number}" for number in range(ran + 1))]
    stages = [stage for stage, link in plan.links.items() if link.partition("/")[0] in phases]
    stages += done.ending.stages
    unlink_stages(folder, FIGURES)
    link_stages(folder, plan, stages)
    for phase, step in zip(phases[1:], [plan.opening[-1], *plan.iterations], strict=False):
        name = next(name for name, file in done.step_files.items() if file == step)
        write_text(folder / phase / FIGURES, "\n".join(_figures(done, name)) + "\n")


def _figures(done: Conclusion, stage: str) -> list[str]:
    test, training = done.figures[stage], done.steps[stage].by_class
    rows = [(done.protocol.measure, mean_figure(test), mean_figure(training))]
    rows += [(label, figure, training.get(label, np.nan)) for label, figure in test.items()]
    width = max(len(name) for name, *_ in rows) + 2
    return [f"{'':{width}}  test  out of fold", *(f"{name:{width}}{a:6.2f}{b:13.2f}" for name, a, b in rows)]


def _summary(done: Conclusion) -> list[str]:
    data, figures, tested = done.run.data, done.figures, done.tested
    width = max(map(len, [*figures, *done.truths])) + 2
    training = {name: f"{figure:13.2f}" for name, figure in done.out_of_fold.items()}
    remarks = dict.fromkeys(set(done.steps) - set(done.kept), "  not kept")
    return [
        f"{done.protocol.measure} {mean_figure(figures['final']):.2f}",
        f"protocol: {done.protocol.title}",
        f"split: {data.test} ({tested.sum()} images), trained on {data.train} ({(~tested).sum()} images)",
        "iterations kept: {} of {}".format(*done.iterations),
        "",
        *(f"{label:{width}}{x:6.2f}".replace("   nan", "undefined") for label, x in figures["final"].items()),
        "",
        f"{'stage':{width}}  test  out of fold",
        *(
            f"{stage:{width}}{mean_figure(own):6.2f}{training.get(stage, '')}{remarks.get(stage, '')}"
            for stage, own in figures.items()
        ),
    ]
