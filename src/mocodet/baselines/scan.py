"""The baseline's scan of a shard of images, the one costly step."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import Field

from mocodet.baselines.kinds import BASELINES
from mocodet.baselines.protocol import FINAL_MAP, Baseline, Evidence
from mocodet.core import hdf5
from mocodet.features.working_size import WorkingSize
from mocodet.jobs.job import ShardJob
from mocodet.jobs.pictures import load_pictures, shard_files
from mocodet.jobs.shards import ClassWriter, write_shard
from mocodet.learners.folds import UNSEEN
from mocodet.settings import ScanSettings


class ScanJob(ShardJob):
    """Every class's detections, candidates and `maps`."""

    name = "scan"

    models: list[Path] = Field(default_factory=list)
    kind: str
    labels: list[str]
    settings: ScanSettings
    maps: list[str]
    folds: dict[str, int]  # of the shards that a cross-fitted baseline must not have seen
    working: WorkingSize

    def looked_up(self) -> list[type]:
        return [BASELINES[self.kind].baseline]

    def run(self, out: Path) -> None:
        fold = self.folds.get(self.shard, UNSEEN)
        baseline = BASELINES[self.kind].baseline.from_files(self.models, self.labels, fold)
        with write_shard(out, baseline.labels) as writers:
            for evidence in self.evidence(baseline):
                for writer in writers:  # a variable would hold one class's scan while the next is made
                    self._write(writer, next(evidence))

    def evidence(self, baseline: Baseline) -> Iterator[Iterator[Evidence]]:
        """Of each image, for each class."""
        for picture in load_pictures(shard_files(self.shard), self.working):
            yield baseline.evidence(picture, self.settings)

    def _write(self, writer: ClassWriter, found: Evidence) -> None:
        writer.add(found.grid, candidates=found.candidates, detections=found.detections)
        for name in self.maps:
            if name == FINAL_MAP:
                hdf5.append(writer.group, "maps", found.map(name))
            else:
                hdf5.append(writer.group, "parts", found.map(name), chunk_bytes=1, gzip=True)
