"""One of the config's tables, as a CSV file and a plot."""

from pathlib import Path

import pandas as pd

from mocodet.core.files import write_bytes
from mocodet.core.rows import Found
from mocodet.data.detections import write_table
from mocodet.jobs.annotations import read_images, read_truths
from mocodet.jobs.job import Job
from mocodet.jobs.steps import load_step
from mocodet.learners.folds import UNSEEN, generator
from mocodet.report.comparison import MEAN, compare
from mocodet.report.plot import plot_comparison
from mocodet.workflow.config import Table
from mocodet.workflow.delivery.conclusion import NOTHING, Conclusion


class TableJob(Job):
    """A variant's source is a step or, for a final detector, the conclusion that names its step."""

    name = "table"

    sources: list[Path]
    table: Table
    labels: list[str]
    images: Path
    boxes: Path
    protocol: str

    def run(self, out: Path) -> None:
        variants = dict(zip(self.table.variants, map(self._detections, self.sources), strict=True))
        truths, tested = read_truths(self.boxes, self.labels), read_images(self.images).fold == UNSEEN
        rows = compare(variants, truths, tested, self.protocol, generator(0, "resampling"))
        _write(rows, self.table, out)

    def _detections(self, source: Path) -> Found:
        step = Conclusion(source).last if source.suffix == ".json" else load_step(source)
        return dict.fromkeys(self.labels, NOTHING) | step.detections


def _write(rows: pd.DataFrame, table: Table, out: Path) -> None:
    published = {
        name: variant.published_by_class | {MEAN: variant.published}
        for name, variant in table.variants.items()
    }
    rows["published"] = [published[row.variant].get(row.label) for row in rows.itertuples()]
    rows = rows.astype({"published": float}).round(2)
    write_bytes(out.with_suffix(".png"), plot_comparison(rows, table.title))
    write_table(rows, out)
