"""One of the config's tables, as a CSV file and a plot."""

from pathlib import Path

import pandas as pd

from mocodet.core.files import write_bytes
from mocodet.core.rows import Found
from mocodet.data.detections import write_table
from mocodet.jobs.annotations import read_truths
from mocodet.jobs.job import Job
from mocodet.jobs.steps import load_step
from mocodet.jobs.wholes import Wholes
from mocodet.learners.folds import UNSEEN, generator
from mocodet.report.comparison import MEAN, compare
from mocodet.workflow.config import Table
from mocodet.workflow.delivery.conclusion import NOTHING, Conclusion
from mocodet.workflow.planning.record import Record


class TableJob(Job):
    """A variant's source is a step or, for a final detector, the conclusion that names its step."""

    name = "table"

    sources: list[Path]
    plans: list[Path]
    table: Table
    labels: list[str]
    boxes: Path
    protocol: str

    def run(self, out: Path) -> None:
        plans = map(Record.read, self.plans)
        wholes = [Wholes(plan.inputs) for plan in plans]  # each variant may cut the images in its own way
        variants = dict(
            zip(self.table.variants, map(self._detections, self.sources, wholes, strict=True), strict=True)
        )
        truths, tested = read_truths(self.boxes, self.labels), wholes[0].images.fold == UNSEEN
        rows = compare(variants, truths, tested, self.protocol, generator(0, "resampling"))
        _write(rows, self.table, out)

    def _detections(self, source: Path, wholes: Wholes) -> Found:
        step = Conclusion(source).last if source.suffix == ".json" else load_step(source)
        return dict.fromkeys(self.labels, NOTHING) | {
            label: wholes.joined(own) for label, own in step.detections.items()
        }


def _write(rows: pd.DataFrame, table: Table, out: Path) -> None:
    from mocodet.report.plot import plot_comparison  # planning does without matplotlib

    published = {
        name: variant.published_by_class | {MEAN: variant.published}
        for name, variant in table.variants.items()
    }
    rows["published"] = [published[row.variant].get(row.label) for row in rows.itertuples()]
    rows = rows.astype({"published": float}).round(2)
    write_bytes(out.with_suffix(".png"), plot_comparison(rows, table.title))
    write_table(rows, out)
