"""Conclusions to make reports from, without training."""

import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
from workflow.project import FINAL

from mocodet.core.boxes import CORNERS
from mocodet.core.rows import Detections, Truth
from mocodet.detector import as_frame
from mocodet.metrics.by_class import class_table
from mocodet.metrics.rows import class_figures
from mocodet.workflow.delivery.conclusion import Conclusion, ConclusionJob


def conclusion_of(project, scratch):
    """Of a finished run, whose folder must be the working one."""
    kept, done = re.search(r"iterations kept: (\d) of (\d)", (project / FINAL).read_text()).groups()
    plan = project / "results/shapes/.plan.json"
    ConclusionJob(plan=plan, done=done, kept=kept).run(scratch / "conclusion.json")
    return Conclusion(scratch / "conclusion.json")


def with_classes(done, labels):
    """As if it had these classes, with random objects and mistakes, and a baseline without pictures."""
    rng, images = np.random.default_rng(0), np.flatnonzero(done.tested)
    truths, found = {}, {}
    for label in labels:
        corners, sides = rng.uniform(0, 50, (len(images), 2)), rng.uniform(10, 70, (len(images), 1))
        truths[label] = Truth(
            images, np.hstack([corners, corners + sides]), *np.zeros((2, len(images)), bool)
        )
    for label, other in zip(labels, np.roll(labels, 1), strict=True):
        boxes = np.vstack([truths[label].box, truths[other].box]) + rng.normal(0, 2.5, (2 * len(images), 4))
        scores = rng.uniform(np.repeat([0.3, 0], len(images)), np.repeat([1, 0.7], len(images)))
        found[label] = Detections(np.tile(images, 2), scores, boxes)
    thresholds = {label: round(rng.uniform(0.3, 0.6), 3) for label in labels}

    done.truths, done.final, done.candidates = truths, found, found
    done.baseline = {label: own[::2] for label, own in found.items()}
    done.figures = {
        stage: class_figures(done.baseline if stage == "baseline" else found, truths, done.tested, "voc07")
        for stage in ("baseline", "final")
    }
    objects = pd.concat(
        pd.DataFrame(own.box, columns=CORNERS).assign(image=done.images.name[own.image], label=label)
        for label, own in truths.items()
    ).assign(difficult=False, ignore=False)
    done.by_class = class_table(as_frame(found, done.images.name), objects, labels, thresholds)
    real = done.chain
    done.chain = SimpleNamespace(
        labels=labels,
        thresholds=thresholds,
        kind=real.kind,
        baseline=SimpleNamespace(pictures=list),
        tile_maps=lambda *view: dict.fromkeys(labels, real.tile_maps(*view)[real.labels[0]]),
    )
    done.step_files.pop("topic-context", None)
    return done
