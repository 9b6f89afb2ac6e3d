from pathlib import Path

import numpy as np

from mocodet.baselines.external.candidates import as_candidates
from mocodet.core.boxes import CORNERS
from mocodet.core.rows import Detections
from mocodet.jobs.labels import read_columns, read_images
from mocodet.jobs.shards import write_shard
from mocodet.workflow.job import run


def job(
    out: Path,
    shard: str,
    detections: Path,
    images: Path,
    labels: list[str],
    spans: dict[str, tuple[int, int]],
):
    table, sizes = read_columns(detections), read_images(images).size
    found = Detections(table["image"], table["score"], np.column_stack([table[corner] for corner in CORNERS]))
    with write_shard(out, labels) as writers:
        for label, writer in zip(labels, writers, strict=True):
            own = found[table["label"] == label]
            for image in range(*spans[shard]):
                boxes = own[slice(*np.searchsorted(own.image, [image, image + 1]))]
                candidates, grid = as_candidates(boxes, sizes[image])
                writer.add(grid, candidates=candidates, detections=boxes)


run(job, snakemake)
