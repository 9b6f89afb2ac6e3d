"""The jobs that give each image and each candidate a Fisher vector."""

from pathlib import Path

import numpy as np

from mocodet.core import hdf5
from mocodet.features.fisher import Codebook, CodebookSettings
from mocodet.features.working_size import WorkingSize
from mocodet.jobs.job import Job, ShardJob
from mocodet.jobs.pictures import load_pictures, sampled_files, shard_files
from mocodet.jobs.shards import describe_shard
from mocodet.learners.folds import generator


class CodebookJob(Job):
    name = "codebook"

    shards: list[str]
    settings: CodebookSettings
    working: WorkingSize
    seed: int

    def run(self, out: Path) -> None:
        rng = generator(self.seed, "codebook")
        chosen = sampled_files(self.shards, self.settings.images, rng)
        images = (picture.pixels for picture in load_pictures(chosen, self.working))
        hdf5.save(out, model=Codebook.fit(images, len(chosen), self.settings, rng))


class FisherJob(ShardJob):
    name = "fisher"

    scan: Path
    codebook: Path
    working: WorkingSize

    def run(self, out: Path) -> None:
        codebook = hdf5.load(self.codebook, "model", Codebook)

        def encode(image: np.ndarray, boxes: np.ndarray, _mirrored: np.ndarray) -> np.ndarray:
            whole, rows = codebook.encode(image, boxes)
            hdf5.append(file, "scenes", whole[None])
            return rows

        with hdf5.create(out) as file:
            describe_shard(self.scan, load_pictures(shard_files(self.shard), self.working), encode, file)
