"""Learned features: one pass of a frozen network describes each candidate."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from mocodet.core import hdf5
from mocodet.core.rows import Candidates
from mocodet.evolve.store import Block
from mocodet.features.backbone.embedding import SAMPLED_IMAGES, Backbone
from mocodet.features.backbone.pooling import pool
from mocodet.features.backbone.weights import Weights
from mocodet.features.working_size import WorkingSize
from mocodet.jobs.annotations import read_images
from mocodet.jobs.job import Job, ShardJob
from mocodet.jobs.pictures import load_pictures, sampled_files, shard_files
from mocodet.jobs.planner import Planner
from mocodet.jobs.run import RunSettings
from mocodet.jobs.shards import ScannedShard, class_groups, write_shard
from mocodet.learners.folds import UNSEEN, apply_linear, generator
from mocodet.learners.linear import Linear
from mocodet.settings import Settings
from mocodet.stages.borrowing import BorrowingSettings, widened
from mocodet.stages.draft import Draft
from mocodet.stages.image import ImageState
from mocodet.stages.scenes import plan_scenes
from mocodet.stages.stage import Stage


class LearnedSettings(Settings):
    enabled: bool = False
    backbone: str = Field(default="facebook/dinov2-small", min_length=1)
    megapixels: float = Field(default=0.125, ge=0.01, le=1)
    channels: int = Field(default=256, ge=8, le=512)
    scene_l2: PositiveFloat = 1
    box_l2: PositiveFloat = 0.02
    refinement_l2: PositiveFloat = 3000

    @model_validator(mode="before")
    @classmethod
    def _without_borrowing(cls, values: Any) -> Any:
        """A run that was saved by 0.4 or earlier may have this key."""
        if isinstance(values, dict):
            return {key: own for key, own in values.items() if key != "borrowing"}
        return values


@dataclass(frozen=True)
class Learned(Stage):
    backbone: Backbone
    scenes: tuple[Linear, ...]
    borrowing: BorrowingSettings | None = None  # of detectors that were stored by 0.4 or earlier

    sections = {"learned": (LearnedSettings, LearnedSettings())}

    @classmethod
    def check(cls, run: RunSettings) -> None:
        if run.learned.enabled and run.baseline.all_classes and run.classes:
            raise ValueError("learned features need baseline.all_classes: false")
        if run.learned.enabled and run.maps.need_the_baselines:  # `pooling` does not keep them
            raise ValueError(
                "with learned.enabled, maps.use can only be [drawn] or [], and no parts can evolve"
            )

    @classmethod
    def plan(cls, plan: Planner, before: Draft) -> Draft:
        """The candidates, with their features, take the place of the scan's."""
        settings, inputs = plan.run.learned, plan.inputs
        if not settings.enabled:
            return before
        whitening = plan.add(
            WhiteningJob(
                shards=list(inputs.training_shards),
                weights=Weights.find(settings.backbone),
                megapixels=settings.megapixels,
                channels=settings.channels,
                working=inputs.working,
                seed=plan.run.seed,
            )
        )
        embedding = plan.add(EmbeddingJob(whitening=whitening, working=inputs.working))
        scenes = plan_scenes(plan, embedding, settings.scene_l2, scale=1)
        pooling = plan.add(
            PoolingJob(scan=before.scan, embedding=embedding, images=inputs.images, spans=inputs.spans)
        )
        draft = replace(before, scan=pooling, maps=frozenset(), scenes=scenes)
        fields = {"backbone": whitening, "scenes": scenes}
        return draft.with_features(pooling=plan.all(pooling)).with_stage(cls, fields)

    def facts(self) -> dict[str, Any]:
        return {"backbone": asdict(self.backbone.weights)}

    def apply(self, image: ImageState) -> None:
        cells, whole = self.backbone(image.picture.pixels)
        image.presence = apply_linear(self.scenes, whole[None], np.array([UNSEEN]))
        if self.borrowing:
            classes = [(state.candidates, state.grid) for state in image.classes.values()]
            tables = widened(classes, image.sizes[0], image.presence[0], self.borrowing)
            for label, candidates in zip(image.classes, tables, strict=True):
                image.classes[label] = replace(image.classes[label], candidates=candidates)
        described = describe([state.candidates for state in image.classes.values()], cells, image.sizes[0])
        for state, rows in zip(image.classes.values(), described, strict=True):
            state.blocks.append(Block("learned", rows))


class WhiteningJob(Job):
    name = "whitening"

    shards: list[str]
    weights: Weights
    megapixels: float
    channels: int
    working: WorkingSize
    seed: int

    def run(self, out: Path) -> None:
        rng = generator(self.seed, "whitening")
        pictures = load_pictures(sampled_files(self.shards, SAMPLED_IMAGES, rng), self.working)
        images = (picture.pixels for picture in pictures)
        hdf5.save(out, model=Backbone.fit(self.weights, self.megapixels, self.channels, images, rng))


class EmbeddingJob(ShardJob):
    name = "embedding"

    whitening: Path
    working: WorkingSize

    def run(self, out: Path) -> None:
        backbone = hdf5.load(self.whitening, "model", Backbone)
        pictures = load_pictures(shard_files(self.shard), self.working)
        cells, wholes = zip(*(backbone(picture.pixels) for picture in pictures), strict=True)
        hdf5.save(out, cells=cells, scenes=np.array(wholes))


class PoolingJob(ShardJob):
    name = "pooling"

    scan: Path
    embedding: Path
    images: Path
    spans: dict[str, tuple[int, int]]

    def run(self, out: Path) -> None:
        labels, span = hdf5.load(self.scan, "labels"), slice(*self.spans[self.shard])
        groups = [class_groups([self.scan], label)[0] for label in labels]
        scans = [ScannedShard(group, 0) for group in groups]
        sizes = read_images(self.images).size[span]
        with write_shard(out, labels) as writers:
            for group, writer in zip(groups, writers, strict=True):
                group.copy("detections", writer.group)
            for k, cells in enumerate(hdf5.load(self.embedding, "cells", tuple[np.ndarray, ...])):
                described = describe([own.candidates[k] for own in scans], cells, sizes[k])
                for writer, own, rows in zip(writers, scans, described, strict=True):
                    writer.add(own.grids[k], candidates=own.candidates[k])
                    hdf5.append(writer.group, "rows", rows, chunk_bytes=2**15)


def describe(tables: list[Candidates], cells: np.ndarray, size: np.ndarray) -> list[np.ndarray]:
    """The features of each class's candidates, in an image of this height and width."""
    boxes = np.concatenate([own.box for own in tables]) / np.tile(size[::-1], 2)
    rows = pool(cells, boxes, np.concatenate([own.mirrored for own in tables]))
    return np.split(rows, np.cumsum(list(map(len, tables)))[:-1])
