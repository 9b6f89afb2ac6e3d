"""The baseline's scan of a shard of images, the one costly step."""

from collections.abc import Iterable

from mocodet.baselines.dpm.baseline import Baseline, Evidence
from mocodet.core import hdf5
from mocodet.core.files import StrPath
from mocodet.features.working_size import Picture
from mocodet.jobs.shards import ClassWriter, write_shard
from mocodet.settings import ScanSettings


def scan_shard(baseline: Baseline, pictures: Iterable[Picture], settings: ScanSettings, out: StrPath) -> None:
    def write(writer: ClassWriter, found: Evidence) -> None:
        writer.add(found.grid, candidates=found.candidates, detections=found.detections)
        if not settings.fast:
            hdf5.append(writer.group, "parts", found.parts, chunk_bytes=1, gzip=True)
            hdf5.append(writer.group, "maps", found.final_map)

    with write_shard(out, [model.label for model in baseline.models]) as writers:
        for picture in pictures:
            evidence = baseline.evidence(picture, settings)
            for writer in writers:
                write(writer, next(evidence))
