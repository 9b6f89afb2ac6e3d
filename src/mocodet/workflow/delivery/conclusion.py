"""A run whose decisions are taken: the steps that it went through, and their scores on the test images."""

import json
from functools import cached_property
from pathlib import Path

from mocodet.chain import probabilities
from mocodet.core.rows import Detections
from mocodet.jobs.labels import read_images, read_truths
from mocodet.jobs.steps import load_step
from mocodet.learners.folds import UNSEEN
from mocodet.metrics.protocols import PROTOCOLS
from mocodet.metrics.rows import class_figures
from mocodet.workflow.config import Run


class Conclusion:
    """The file holds `Plan.delivery`; the plan's file holds the settings and every stage's files."""

    def __init__(self, file: Path, plan: Path) -> None:
        self.files, self.plan = json.loads(file.read_bytes()), json.loads(plan.read_bytes())
        self.run = Run.model_validate(self.plan["run"])
        self.protocol = PROTOCOLS[self.run.data.protocol]
        self.images = read_images(self.files["images"])
        self.tested = self.images.fold == UNSEEN
        self.steps = {step.name: step for step in map(load_step, self.files["steps"])}
        self.step_files = dict(zip(self.steps, self.files["steps"], strict=True))
        self.last = load_step(self.files["last"])
        self.truths = read_truths(self.files["boxes"], self.last.detections)

    @cached_property
    def figures(self) -> dict[str, dict[str, float]]:
        """By stage and class. A stage that was dropped has none."""
        steps = {name: step for name, step in self.steps.items() if step.kept} | {"final": self.last}
        return {
            name: class_figures(step.detections, self.truths, self.tested, self.run.data.protocol)
            for name, step in steps.items()
        }

    @cached_property
    def deltas(self) -> dict[str, float]:
        """By stage. The baseline's own detections hide no memorised window, and would not compare."""
        deltas = {name: step.delta for name, step in self.steps.items() if step.kept} | {
            "final": self.last.delta
        }
        return {name: x for name, x in deltas.items() if name != "baseline" or not self.run.hides_memorised}

    @property
    def kept(self) -> list[str]:
        """The stages that the detector has."""
        learned = ["appearance", *(f"iteration-{number}" for number in range(1, len(self.steps)))]
        return [
            name
            for name, step in self.steps.items()
            if step.kept and name not in learned[self.files["kept"] + 1 :]
        ]

    @cached_property
    def final(self) -> dict[str, Detections]:
        """The detector's output on the test images."""
        return self.on_test(probabilities(self.last.detections))

    @cached_property
    def baseline(self) -> dict[str, Detections]:
        return self.on_test(self.steps["baseline"].detections)

    @property
    def iterations(self) -> tuple[int, int]:
        """How many were kept, and how many ran."""
        return max(self.files["kept"], 0), sum(name.startswith("iteration") for name in self.steps)

    def on_test(self, found: dict[str, Detections]) -> dict[str, Detections]:
        return {label: own[self.tested[own.image]] for label, own in found.items()}
