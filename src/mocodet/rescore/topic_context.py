"""Topic context (Son, Jang, Park and Cho): p(class | topics of the image) scales each detection.

An image is a document whose words are its objects. LDA finds topics in the training labels. An image's
topic mixture is inferred from soft counts: the probability of each class's best detection.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from mocodet.learn.folds import UNSEEN, out_of_fold, training_rows
from mocodet.learn.linear import Linear, fit_logistic, sigmoid
from mocodet.rescore.class_context import best_scores
from mocodet.rows import Detections, Truth
from mocodet.scene import Scene
from mocodet.settings import TopicContextSettings

PRIOR = 0.05  # LDA's alpha: few topics an image
STEPS = 30


@dataclass(frozen=True)
class TopicModel:
    topics: np.ndarray  # (topic, class): p(class | topic)
    presence: Linear  # from the logarithm of a mixture to each class's logit


def mixtures(topics: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """(image, topic): the mixtures that best explain (image, class) soft counts, by EM with the topics fixed."""
    mixture = np.full((len(counts), len(topics)), 1 / len(topics))
    for _ in range(STEPS):
        mixture = PRIOR + mixture * ((counts / (mixture @ topics)) @ topics.T)
        mixture /= mixture.sum(axis=1, keepdims=True)
    return mixture


@dataclass(frozen=True)
class TopicContext:
    models: tuple[TopicModel, ...]
    weight: float

    @classmethod
    def train(
        cls,
        found: Mapping[str, Detections],
        truths: Mapping[str, Truth],
        fold: np.ndarray,
        folds: int,
        settings: TopicContextSettings,
        rng: np.random.Generator,
    ) -> "TopicContext":
        from sklearn.decomposition import LatentDirichletAllocation

        objects = np.column_stack([np.bincount(truths[label].image, minlength=len(fold)) for label in found])
        counts, models = sigmoid(best_scores(found, len(fold))), []
        for held_out in range(folds):
            rows = training_rows(fold, held_out)
            lda = LatentDirichletAllocation(
                settings.topics, doc_topic_prior=PRIOR, random_state=int(rng.integers(2**31))
            )
            words = lda.fit(objects[rows] > 0 if rows.any() else np.ones((1, len(found)))).components_
            topics = words / words.sum(axis=1, keepdims=True)
            x = np.log(mixtures(topics, counts[rows]))
            logistics = [fit_logistic(x, column > 0, settings.l2) for column in objects[rows].T]
            presence = Linear(
                np.vstack([m.weights for m in logistics]), np.hstack([m.bias for m in logistics])
            )
            models.append(TopicModel(topics, presence))
        return cls(tuple(models), settings.weight)

    def __call__(self, found: Mapping[str, Detections], fold: np.ndarray) -> dict[str, Detections]:
        """Eq. 1 of that paper, on logits. `fold` has a row for each image."""
        counts = sigmoid(best_scores(found, len(fold)))
        logits = out_of_fold(
            self.models,
            fold,
            lambda model, rows: model.presence(np.log(mixtures(model.topics, counts[rows]))),
        )
        rescored = {}
        for (label, own), context in zip(found.items(), logits.T, strict=True):
            log_p = -np.logaddexp(0, -own.score) - self.weight * np.logaddexp(0, -context[own.image])
            rescored[label] = replace(own, score=log_p - np.log(-np.expm1(log_p)))
        return rescored

    def apply(self, scene: Scene) -> None:
        scene.detections = self(scene.detections, np.array([UNSEEN]))
