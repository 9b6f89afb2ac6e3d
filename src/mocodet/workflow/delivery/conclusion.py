"""A run whose decisions are taken: the steps that it went through, and their scores on the test images."""

from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from mocodet.chain import Chain, probabilities
from mocodet.core import hdf5
from mocodet.core.files import write_text
from mocodet.core.protocols import PROTOCOLS
from mocodet.core.rows import Detections, Found
from mocodet.detector import as_frame
from mocodet.evolve.decision import Decision
from mocodet.jobs.annotations import read_columns, read_truths
from mocodet.jobs.job import Job
from mocodet.jobs.steps import Step, load_step
from mocodet.jobs.wholes import Wholes
from mocodet.learners.folds import UNSEEN
from mocodet.metrics.by_class import class_table
from mocodet.metrics.rows import class_figures
from mocodet.workflow.config import Run
from mocodet.workflow.planning.record import Record

NOTHING = Detections(np.empty(0, np.int32), np.empty(0), np.empty((0, 4)))


class ConclusionJob(Job):
    """It writes down its own fields."""

    name = "conclusion"

    plan: Path
    done: int  # iterations
    kept: int

    def run(self, out: Path) -> None:
        write_text(out, self.model_dump_json())


class Conclusion:
    """From the file of a `ConclusionJob`. Steps and figures are by the stage's name.

    A step's detections lie in tiles. All else here is of whole images.
    """

    def __init__(self, file: Path) -> None:
        self.outcome = outcome = ConclusionJob.model_validate_json(file.read_bytes())
        self.plan = Record.read(outcome.plan)
        self.ending = self.plan.endings[outcome.kept]
        self.run = Run.model_validate(self.plan.run)
        self.protocol = PROTOCOLS[self.run.data.protocol]
        self.wholes = Wholes(self.plan.inputs)
        self.images = self.wholes.images
        self.tested = self.images.fold == UNSEEN
        self.truths = read_truths(self.plan.inputs.test_boxes, self.plan.inputs.scored)
        *files, last = self.plan.steps(outcome.done, outcome.kept)
        self.steps = {step.name: step for step in map(load_step, files)}
        self.step_files = dict(zip(self.steps, files, strict=True))
        self.last = load_step(last)

    @cached_property
    def figures(self) -> dict[str, dict[str, float]]:
        """By stage and class. A stage that was dropped has none."""
        return {
            name: class_figures(
                self.on_test(step.detections), self.truths, self.tested, self.run.data.protocol
            )
            for name, step in self._measured.items()
        }

    @cached_property
    def out_of_fold(self) -> dict[str, float]:
        """The baseline's own detections hide no memorised window, and would not compare."""
        figures = {name: step.out_of_fold for name, step in self._measured.items()}
        if self.plan.memorised:
            del figures["baseline"]
        return figures

    @property
    def kept(self) -> list[str]:
        """The stages that the detector has."""
        return [
            name
            for name, file in self.step_files.items()
            if file in self.ending.steps and self.steps[name].kept
        ]

    @property
    def decisions(self) -> dict[str, Decision]:
        files = self.plan.decisions[: self.outcome.done]
        return {f"iteration-{number}": Decision.read(file) for number, file in enumerate(files, 1)}

    @property
    def iterations(self) -> tuple[int, int]:
        """How many were kept, and how many ran."""
        return max(self.outcome.kept, 0), min(self.outcome.done, len(self.plan.iterations))

    @cached_property
    def final(self) -> dict[str, Detections]:
        """The detector's output on the test images."""
        return probabilities(self.on_test(self.last.detections))

    @cached_property
    def chain(self) -> Chain:
        return Chain.open(self.ending.detector)

    @cached_property
    def by_class(self) -> pd.DataFrame:
        """The `class_table` of the test images, at the thresholds that the detector stores."""
        boxes = pd.DataFrame(read_columns(self.plan.inputs.test_boxes))
        boxes["image"] = self.images.name[boxes["image"]]
        found = as_frame(self.final, self.images.name.tolist())
        return class_table(found, boxes, list(self.truths), self.chain.thresholds)

    @cached_property
    def baseline(self) -> dict[str, Detections]:
        return self.on_test(self.steps["baseline"].detections)

    @cached_property
    def candidates(self) -> dict[str, Detections]:
        """The baseline's candidates in the test images."""
        tables = dict.fromkeys(self.truths, NOTHING)
        for label, file in zip(self.plan.inputs.labels, self.plan.targets["candidates"], strict=True):
            own = Detections(*(hdf5.load(file, f"candidates/{name}") for name in ("image", "score", "box")))
            tables[label] = from_all_tiles(own, self.wholes, self.tested)
        return tables

    def on_test(self, found: Found) -> dict[str, Detections]:
        """Of every class that is scored, also one that only the test images have."""
        tables = {label: self.wholes.joined(found.get(label, NOTHING)) for label in self.truths}
        return {label: own[self.tested[own.image]] for label, own in tables.items()}

    @property
    def _measured(self) -> dict[str, Step]:
        return {name: step for name, step in self.steps.items() if step.kept} | {"final": self.last}


def from_all_tiles(found: Detections, wholes: Wholes, tested: np.ndarray) -> Detections:
    """The boxes of the test images' tiles, placed in those images. Unlike `Wholes.joined`, it drops none."""
    tiles = [
        (row, image, tile.corner)
        for image in np.flatnonzero(tested).tolist()
        for row, tile in enumerate(wholes.tiles(image), wholes.first_tile(image))
    ]
    rows, images, corners = map(np.array, zip(*tiles, strict=True))
    found = found[np.isin(found.image, rows)]
    tile = np.searchsorted(rows, found.image)
    return Detections(images[tile], found.score, found.box + corners[tile])
