from pathlib import Path

import numpy as np

from mocodet.core import hdf5
from mocodet.jobs.labels import read_images
from mocodet.jobs.shards import ScannedShard, class_groups, write_shard
from mocodet.settings import BorrowingSettings
from mocodet.stages.learned import describe
from mocodet.workflow.job import run


def job(
    out: Path,
    shard: str,
    scan: Path,
    embedding: Path,
    scenes: Path,
    images: Path,
    spans: dict[str, tuple[int, int]],
    settings: BorrowingSettings,
):
    labels, span = hdf5.load(scan, "labels"), slice(*spans[shard])
    groups = [class_groups([scan], label)[0] for label in labels]
    scans = [ScannedShard(group, 0) for group in groups]
    presence, sizes = hdf5.load(scenes, "scores")[span], read_images(images).size[span]
    with write_shard(out, labels) as writers:
        for group, writer in zip(groups, writers, strict=True):
            group.copy("detections", writer.group)
        for k, cells in enumerate(hdf5.load(embedding, "cells", tuple[np.ndarray, ...])):
            classes = [(own.candidates[k], own.grids[k]) for own in scans]
            described = describe(classes, cells, presence[k], sizes[k], settings)
            for writer, (_, grid), (candidates, rows) in zip(writers, classes, described, strict=True):
                writer.add(grid, candidates=candidates)
                hdf5.append(writer.group, "rows", rows, chunk_bytes=2**15)


run(job, snakemake)
