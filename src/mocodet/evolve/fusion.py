"""Fusing the components' detectors with a latent SVM (step 3 of Algorithm 1).

The SVM weighs each candidate's evolved and previous scores, with weights that all components share
plus each component's own. Which candidate stands for an object, so its component and position, is latent.
"""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from mocodet.core import hdf5
from mocodet.evolve.bootstrap import BootstrapSettings, bootstrap
from mocodet.evolve.components import ComponentDetectors
from mocodet.evolve.examples import Examples
from mocodet.jobs.job import ClassJob
from mocodet.learners.folds import apply_linear
from mocodet.learners.linear import Linear, fit_logistic
from mocodet.moco.descriptor import Moco
from mocodet.settings import Settings

log = logging.getLogger(__name__)

MINOR = 0.1  # all weights but the evolved score's shared one are penalised 100 times as much


class FusionSettings(Settings):
    c: PositiveFloat = 0.01
    relabel_rounds: PositiveInt = 3
    bootstrap: BootstrapSettings = BootstrapSettings(rounds=2, negatives=1000)


@dataclass(frozen=True)
class Evolved:
    """All that one iteration learns for one class. Tuples have a member for each fold."""

    mocos: dict[str, Moco]  # the descriptors of the maps that it uses
    detectors: tuple[ComponentDetectors, ...]
    fusion: tuple[Linear, ...]

    def fuse(
        self, evolved: np.ndarray, previous: np.ndarray, component: np.ndarray, fold: np.ndarray
    ) -> np.ndarray:
        """The candidates' new logits, from their components' scores and the last iteration's."""
        x = fusion_features(evolved, previous, component, len(self.detectors[0].own))
        return apply_linear(self.fusion, x, fold)[:, 0]


class FusionJob(ClassJob):
    name = "fusion"

    components: Path
    previous: Path
    candidates: Path
    calibration: Path
    settings: FusionSettings

    def run(self, out: Path) -> None:
        examples = hdf5.load(self.calibration, "examples", Examples)
        detectors = hdf5.load(self.components, "detectors", tuple[ComponentDetectors, ...])
        evolved, previous = hdf5.load(self.components, "score"), hdf5.load(self.previous, "score")
        component = hdf5.load(self.candidates, "candidates/component")
        x = fusion_features(evolved, previous, component, len(detectors[0].own))
        trainings = map(examples.training, range(len(detectors)))
        fusion = [train_fusion(x[rows], examples[rows], self.settings) for rows in trainings]
        mocos = hdf5.load(self.components, "mocos", dict[str, Moco])
        model = Evolved(mocos, detectors, examples.recentred(fusion, x))
        score = model.fuse(evolved, previous, component, examples.fold)
        hdf5.save(out, model=model, score=score, part_changes=hdf5.load(self.components, "part_changes"))


def fusion_features(
    evolved: np.ndarray, previous: np.ndarray, component: np.ndarray, components: int
) -> np.ndarray:
    scores = np.column_stack([evolved, previous - evolved, np.ones(len(evolved))])
    own = [scores * (component == c)[:, None] for c in range(components)]
    return np.hstack([scores[:, :1], MINOR * np.hstack([scores[:, 1:2], *own])], dtype=np.float32)


def train_fusion(x: np.ndarray, examples: Examples, settings: FusionSettings) -> Linear:
    """From `fusion_features` of positives and negatives to a logit."""
    model = Linear(np.eye(1, x.shape[1], dtype=np.float32), np.zeros(1))  # the evolved score as it is
    if not (examples.positive.any() and examples.negative.any()):
        return model
    chosen = latent_choices(examples, x[:, 0] + x[:, 1] / MINOR)  # by the previous score
    for number in range(1, settings.relabel_rounds + 1):
        model = _train_svm(x, examples, chosen, model, settings)
        before, chosen = chosen, latent_choices(examples, model(x)[:, 0])
        changed = len(np.setdiff1d(chosen, before))
        log.info("relabel round %d: %d of %d latent choices changed", number, changed, len(chosen))
        if not changed:
            break
    platt = fit_logistic(model(x), examples.positive, l2=0.1)
    return Linear(platt.weights @ model.weights, platt(model.bias[None])[0])


def latent_choices(examples: Examples, scores: np.ndarray) -> np.ndarray:
    """For each object that has any, the row of its best-scoring positive."""
    return np.flatnonzero(examples.positive)[examples.rank(scores) == 0]


def _train_svm(
    x: np.ndarray, examples: Examples, chosen: np.ndarray, start: Linear, settings: FusionSettings
) -> Linear:
    from sklearn.svm import LinearSVC

    rows = np.union1d(chosen, np.flatnonzero(examples.negative))
    x, positive = x[rows], examples.positive[rows]

    def train(cache: np.ndarray) -> Linear:
        svm = LinearSVC(C=settings.c, dual=False, intercept_scaling=10).fit(x[cache], positive[cache])
        return Linear(svm.coef_.astype(np.float32), svm.intercept_)

    return bootstrap(train, lambda model: model(x)[:, 0], positive, start(x)[:, 0], settings.bootstrap)
