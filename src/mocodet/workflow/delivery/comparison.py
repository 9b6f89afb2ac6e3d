"""One of the config's tables, as a CSV file and a plot."""

import json
from pathlib import Path

from mocodet.core.files import write_bytes
from mocodet.data.detections import write_table
from mocodet.jobs.labels import read_images, read_truths
from mocodet.jobs.steps import load_step
from mocodet.learners.folds import UNSEEN, generator
from mocodet.report.comparison import MEAN, compare
from mocodet.report.plot import plot_comparison
from mocodet.workflow.config import Table


def tabulate(out: Path, table: Table, sources: list[Path], images: Path, boxes: Path, protocol: str) -> None:
    """A variant's source is a step or, for a final detector, the conclusion that names its step."""
    steps = [json.loads(path.read_bytes())["last"] if path.suffix == ".json" else path for path in sources]
    variants = {name: load_step(step).detections for name, step in zip(table.variants, steps, strict=True)}
    truths, tested = read_truths(boxes, next(iter(variants.values()))), read_images(images).fold == UNSEEN
    rows = compare(variants, truths, tested, protocol, generator(0, "resampling"))
    published = {
        name: variant.published_by_class | {MEAN: variant.published}
        for name, variant in table.variants.items()
    }
    rows["published"] = [published[row.variant].get(row.label) for row in rows.itertuples()]
    rows = rows.astype({"published": float}).round(2)
    write_bytes(out.with_suffix(".png"), plot_comparison(rows, table.title))
    write_table(rows, out)
