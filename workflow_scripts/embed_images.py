from pathlib import Path

import numpy as np

from mocodet.core import hdf5
from mocodet.features.backbone.embedding import Backbone
from mocodet.features.working_size import WorkingSize
from mocodet.jobs.pictures import load_pictures, shard_files
from mocodet.workflow.job import run


def job(out: Path, shard: str, whitening: Path, working: WorkingSize | None = None):
    backbone = hdf5.load(whitening, "backbone", Backbone)
    embeddings = (backbone(picture.pixels) for picture in load_pictures(shard_files(shard), working))
    cells, wholes = zip(*embeddings, strict=True)
    hdf5.save(out, cells=cells, scenes=np.array(wholes))


run(job, snakemake)
