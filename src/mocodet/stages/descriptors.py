"""The image features f_I: descriptors of each candidate's box and its surroundings."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator

from mocodet.core import hdf5
from mocodet.evolve.store import Block
from mocodet.features.regions import DESCRIPTORS, describe
from mocodet.features.working_size import WorkingSize
from mocodet.jobs.job import ShardJob
from mocodet.jobs.pictures import load_pictures, shard_files
from mocodet.jobs.planner import Planner
from mocodet.jobs.shards import describe_shard
from mocodet.stages.draft import Draft
from mocodet.stages.image import ImageState
from mocodet.stages.stage import Stage

USUAL = "geometry", "lbp", "colour"


def _known(names: tuple[str, ...]) -> tuple[str, ...]:
    if unknown := set(names) - set(DESCRIPTORS):
        raise ValueError(f"{', '.join(sorted(unknown))} is not one of {', '.join(DESCRIPTORS)}")
    return names


@dataclass(frozen=True)
class Description(Stage):
    names: list[str]

    sections = {"descriptors": (Annotated[tuple[str, ...], AfterValidator(_known)] | None, None)}

    @classmethod
    def plan(cls, plan: Planner, before: Draft) -> Draft:
        if (names := plan.run.descriptors) is None and before.source.needs_pixel_stages:
            names = USUAL
        if not names:
            return before
        rows = plan.add(DescriptorsJob(scan=before.scan, settings=names, working=plan.inputs.working))
        return before.with_features(descriptors=plan.all(rows)).with_stage(cls, {"names": names})

    def apply(self, image: ImageState) -> None:
        rows = describe(self.names, image.picture.pixels, image.boxes, image.column("mirrored"))
        for state, values in zip(image.classes.values(), image.split(rows), strict=True):
            state.blocks.append(Block("descriptors", values))


class DescriptorsJob(ShardJob):
    name = "descriptors"

    scan: Path
    settings: list[str]
    working: WorkingSize

    def run(self, out: Path) -> None:
        pictures = load_pictures(shard_files(self.shard), self.working)
        with hdf5.create(out) as file:
            describe_shard(self.scan, pictures, partial(describe, self.settings), file)
