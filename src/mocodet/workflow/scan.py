"""The baseline's scan of a shard of images, the one costly step."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mocodet import hdf5
from mocodet.dpm.baseline import Baseline
from mocodet.files import StrPath
from mocodet.rows import Candidates, Detections
from mocodet.settings import ScanSettings
from mocodet.workflow.loading import load_images


def scan_shard(
    baseline: Baseline, images: Sequence[tuple[str, bool]], settings: ScanSettings, out: StrPath
) -> None:
    """Group k of the file holds model k's evidence, image after image. Images are numbered from 0."""
    count = len(baseline.models)
    detections: list[list[Detections]] = [[] for _ in range(count)]
    candidates: list[list[Candidates]] = [[] for _ in range(count)]
    sizes, levels = np.zeros((len(images), 2), np.int64), np.zeros((count, len(images)), np.int64)
    pitches = [np.empty(0)] * count
    with hdf5.create(out) as file:
        hdf5.write(file, "labels", [model.label for model in baseline.models])
        groups = [file.create_group(str(k)) for k in range(count)]
        for index, image in enumerate(load_images(images)):
            for k, found in enumerate(baseline.evidence(image, settings)):
                detections[k].append(replace(found.detections, image=found.detections.image + index))
                candidates[k].append(replace(found.candidates, image=found.candidates.image + index))
                hdf5.append(groups[k], "parts", found.parts, chunk_bytes=1, gzip=True)
                hdf5.append(groups[k], "maps", found.final_map)
                sizes[index], levels[k, index] = found.grid.size, len(found.grid.pitch)
                pitches[k] = max(pitches[k], found.grid.pitch, key=len)
        hdf5.write(file, "sizes", sizes)
        for k, group in enumerate(groups):
            hdf5.write(group, "detections", Detections.concatenate(detections[k]))
            hdf5.write(group, "candidates", Candidates.concatenate(candidates[k]))
            hdf5.write(group, "levels", levels[k])
            hdf5.write(group, "pitch", pitches[k])
