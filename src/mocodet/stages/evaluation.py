"""Measuring a detector on the training images, each of which is scored by models that never saw it."""

import logging
from pathlib import Path

from pydantic import Field

from mocodet.core import hdf5
from mocodet.core.rows import Detections
from mocodet.jobs.annotations import read_images, read_truths
from mocodet.jobs.job import Job
from mocodet.jobs.planner import Planner
from mocodet.jobs.steps import load_step, measure
from mocodet.learners.folds import UNSEEN
from mocodet.stages.draft import Draft
from mocodet.stages.suppression import Rule, SuppressionSettings, choose_rule

log = logging.getLogger(__name__)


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
    default: Rule = Rule()

    def run(self, out: Path) -> None:
        rules: dict[str, Rule] = {}
        if self.settings is None:
            tables = [hdf5.load(file, "detections", Detections) for file in self.candidates]
        else:
            rules, tables = self._suppressed(self.settings)
        rival = load_step(self.rival) if self.rival else None
        detections = dict(zip(self.labels, tables, strict=True))
        step = measure(self.title, detections, self.images, self.boxes, self.protocol, rival)
        if self.rival and not step.kept:
            rules = hdf5.load(self.rival, "model", dict[str, Rule])
        hdf5.save(out, step=step, model=rules)

    def _suppressed(self, settings: SuppressionSettings) -> tuple[dict[str, Rule], list[Detections]]:
        truths, training = read_truths(self.boxes, self.labels), read_images(self.images).fold != UNSEEN
        rules, tables = {}, []
        for k, label in enumerate(self.labels):
            with hdf5.open_file(self.candidates[k]) as table, hdf5.open_file(self.scores[k]) as stage:
                box = stage["box"] if "box" in stage else table["candidates/box"]
                found = Detections(table["candidates/image"][()], stage["score"][()], box[()])
            found = found[~hdf5.load(self.calibration[k], "hidden")]
            rule = rules[label] = choose_rule(
                found, truths[label], training, settings, self.protocol, self.default
            )
            log.info("%s: overlap %s, voting %s", label, rule.overlap, rule.voting)
            tables.append(rule.apply(found))
        return rules, tables


def evaluated(plan: Planner, draft: Draft, name: str, *, on_trial: bool = False) -> Draft:
    """The draft with a step for its latest scores. One that is `on_trial` must beat the step before it."""
    scored = {
        "scores": plan.all(draft.scores),
        "calibration": plan.all(draft.calibration),
        "settings": plan.run.suppression,
        "default": Rule(**draft.source.suppression),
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
