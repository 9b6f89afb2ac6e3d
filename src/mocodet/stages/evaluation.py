"""Measuring a detector on the training images, each of which is scored by models that never saw it."""

from pathlib import Path

from pydantic import Field

from mocodet.core import hdf5
from mocodet.core.rows import Detections
from mocodet.jobs.job import Job
from mocodet.jobs.planner import Planner
from mocodet.jobs.steps import load_step, measure
from mocodet.stages.draft import Draft
from mocodet.stages.suppression import Suppression, SuppressionSettings


class EvaluationJob(Job):
    """Without `scores`, it measures the baseline's own detections."""

    name = "evaluation"

    scores: list[Path] = Field(default_factory=list)
    candidates: list[Path]
    calibration: list[Path] = Field(default_factory=list)
    images: Path
    boxes: Path
    rival: Path | None = None  # the step that it must beat
    title: str
    labels: list[str]
    protocol: str
    settings: SuppressionSettings | None = None

    def run(self, out: Path) -> None:
        detections = {label: self._detections(k) for k, label in enumerate(self.labels)}
        rival = load_step(self.rival) if self.rival else None
        hdf5.save(out, step=measure(self.title, detections, self.images, self.boxes, self.protocol, rival))

    def _detections(self, k: int) -> Detections:
        if self.settings is None:
            return hdf5.load(self.candidates[k], "detections", Detections)
        with hdf5.open_file(self.candidates[k]) as table, hdf5.open_file(self.scores[k]) as stage:
            box = stage["box"] if "box" in stage else table["candidates/box"]
            found = Detections(table["candidates/image"][()], stage["score"][()], box[()])
        return Suppression(self.settings)(found[~hdf5.load(self.calibration[k], "hidden")])


def evaluated(plan: Planner, draft: Draft, name: str, *, on_trial: bool = False) -> Draft:
    """The draft with a step for its latest scores. One that is `on_trial` must beat the step before it."""
    scored = {
        "scores": plan.all(draft.scores),
        "calibration": plan.all(draft.calibration),
        "settings": plan.run.suppression,
    }
    job = EvaluationJob(
        candidates=plan.all(draft.candidates),
        images=plan.inputs.images,
        boxes=plan.inputs.training_boxes,
        rival=draft.steps[-1] if on_trial else None,
        title=f"{name}-{draft.iterations}" if name == "iteration" else name,
        labels=plan.inputs.labels,
        protocol=plan.run.data.protocol,
        **({} if name == "baseline" else scored),
    )
    return draft.with_step(plan.add(job, variant=name))
