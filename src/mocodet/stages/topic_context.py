"""Topic context (Son et al.): a logistic p(class | topics) multiplies each detection's probability.

An image is a document whose words are its classes. LDA finds topics in the training labels, and an image's
mixture of them is inferred from the detector's scores. The product is normalised over "object" and
"background", so it adds logits, and the logistic is fitted to make that product right.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field, PositiveFloat

from mocodet.core.rows import Detections, Found, Truth
from mocodet.jobs.annotations import Images
from mocodet.jobs.planner import Planner
from mocodet.learners.folds import UNSEEN, generator
from mocodet.settings import Settings
from mocodet.stages.corrections import (
    ABSENT,
    LIFT,
    Corrections,
    Features,
    best_scores,
    corrected,
    fit_corrections,
    with_empty_images,
)
from mocodet.stages.draft import Draft
from mocodet.stages.rescoring import Rescoring, RescoringJob

PRIOR = 0.05  # LDA's alpha: few topics an image
COUNT, POWER = 1 / 64, 2  # from a logit to words: detections are weak evidence beside the prior
STEPS = 30


class TopicContextSettings(Settings):
    enabled: bool = True
    topics: int = Field(default=40, ge=1, le=1000)
    l2: PositiveFloat = 30


@dataclass(frozen=True)
class TopicContext(Rescoring):
    topics: np.ndarray  # (topic, class): p(class | topic)
    classes: Corrections
    count: float = 1 / 16  # the defaults are those of format version 1, which lacks these fields
    power: int = 1
    lift: float | None = None

    sections = {"topic_context": (TopicContextSettings, TopicContextSettings())}

    @classmethod
    def plan(cls, plan: Planner, before: Draft) -> Draft:
        run, settings = plan.run, plan.run.topic_context
        if not settings.enabled:
            return before
        return cls.plan_job(
            plan, before, TopicContextJob, run.drop_unhelpful, settings=settings, seed=run.seed
        )

    @classmethod
    def fit(
        cls,
        found: Found,
        truths: Mapping[str, Truth],
        fold: np.ndarray,
        folds: int,
        settings: TopicContextSettings,
        rng: np.random.Generator,
    ) -> TopicContext:
        """`fold` has a row for each image."""
        from sklearn.decomposition import LatentDirichletAllocation

        present = np.column_stack(
            [np.isin(np.flatnonzero(fold != UNSEEN), truths[label].image) for label in found]
        )
        lda = LatentDirichletAllocation(
            settings.topics, doc_topic_prior=PRIOR, random_state=int(rng.integers(2**31))
        )
        words = lda.fit(present).components_
        stage = cls(words / words.sum(axis=1, keepdims=True), {}, COUNT, POWER, LIFT)
        found, originals = with_empty_images(found, truths, fold)
        features, fold = stage._features(found, len(originals)), fold[originals]
        return replace(stage, classes=fit_corrections(found, features, truths, fold, folds, settings.l2))

    def rescore(self, found: Found, sizes: np.ndarray, fold: np.ndarray) -> dict[str, Detections]:
        return corrected(found, self._features(found, len(fold)), self.classes, fold, self.lift)

    def _features(self, found: Found, images: int) -> Features:
        """A class counts by how far its best logit stands above that of an absent class."""
        logs = np.log(mixtures(self.topics, self.count * (best_scores(found, images) - ABSENT) ** self.power))
        return lambda label: logs[found[label].image]


class TopicContextJob(RescoringJob):
    name = "topic_context"

    settings: TopicContextSettings
    seed: int

    def fit(self, found: Found, truths: Mapping[str, Truth], images: Images) -> TopicContext:
        rng = generator(self.seed, "topics")
        return TopicContext.fit(found, truths, images.fold, self.folds, self.settings, rng)


def mixtures(topics: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """(image, topic): the mixtures that best explain (image, class) soft counts, by EM with fixed topics."""
    mixture = np.full((len(counts), len(topics)), 1 / len(topics))
    for _ in range(STEPS):
        mixture = PRIOR + mixture * ((counts / (mixture @ topics)) @ topics.T)
        mixture /= mixture.sum(axis=1, keepdims=True)
    return mixture
