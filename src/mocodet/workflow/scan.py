"""The baseline's scan of a shard of images, the one costly step."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from mocodet import hdf5
from mocodet.dpm.baseline import Baseline
from mocodet.features.working_size import Picture
from mocodet.files import StrPath
from mocodet.rows import Candidates, Detections
from mocodet.settings import ScanSettings


def scan_shard(baseline: Baseline, pictures: Iterable[Picture], settings: ScanSettings, out: StrPath) -> None:
    """Group k of the file holds model k's evidence, image after image. Images are numbered from 0."""
    count = len(baseline.models)
    detections: list[list[Detections]] = [[] for _ in range(count)]
    candidates: list[list[Candidates]] = [[] for _ in range(count)]
    levels: list[list[int]] = [[] for _ in range(count)]
    sizes, pitches = [], [np.empty(0)] * count
    with hdf5.create(out) as file:
        hdf5.write(file, "labels", [model.label for model in baseline.models])
        groups = [file.create_group(str(k)) for k in range(count)]
        for index, picture in enumerate(pictures):
            sizes.append(picture.pixels.shape[:2])
            for k, found in enumerate(baseline.evidence(picture, settings)):
                detections[k].append(replace(found.detections, image=found.detections.image + index))
                candidates[k].append(replace(found.candidates, image=found.candidates.image + index))
                hdf5.append(groups[k], "parts", found.parts, chunk_bytes=1, gzip=True)
                hdf5.append(groups[k], "maps", found.final_map)
                levels[k].append(len(found.grid.pitch))
                pitches[k] = max(pitches[k], found.grid.pitch, key=len)
        hdf5.write(file, "sizes", np.array(sizes))
        for k, group in enumerate(groups):
            hdf5.write(group, "detections", Detections.concatenate(detections[k]))
            hdf5.write(group, "candidates", Candidates.concatenate(candidates[k]))
            hdf5.write(group, "levels", np.array(levels[k]))
            hdf5.write(group, "pitch", pitches[k])
