"""The examples that the SVM is solved on, and the solution: a model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from zlib import crc32

import numpy as np

from mocodet.baselines.dpm.model import Component, Model
from mocodet.baselines.dpm.training.search import Example
from mocodet.baselines.dpm.training.vectors import columns, with_weights
from mocodet.core.rows import Rows
from mocodet.learners.linear import Linear
from mocodet.learners.svm import solve

POSITIVE_COST = 2  # an object stands for its mirror image too
EASY = -1.1
NEVER = -100.0  # the bias of a view without objects


@dataclass(frozen=True)
class ViewCache(Rows):
    x: np.ndarray
    positive: np.ndarray
    image: np.ndarray
    key: np.ndarray  # equal for a window that is found again
    share: np.ndarray  # the dual solution
    score: np.ndarray

    @classmethod
    def of(cls, examples: Sequence[Example], width: int, positive: bool) -> ViewCache:
        count = len(examples)
        return cls(
            np.array([example.row for example in examples], np.uint8).reshape(count, width),
            np.full(count, positive),
            np.array([example.image for example in examples], np.int64),
            np.array([example.image << 32 | crc32(example.row.data) for example in examples], np.int64),
            np.zeros(count),
            np.array([example.score for example in examples], np.float64),
        )


@dataclass(frozen=True)
class Cache:
    """Release 5 penalises only the view with the largest norm. That is the same as an SVM for each view,
    with costs that make their norms equal: `balance` holds those costs, relative to one another."""

    model: Model
    views: tuple[ViewCache, ...]
    balance: np.ndarray

    @classmethod
    def empty(cls, model: Model) -> Cache:
        views = tuple(ViewCache.of([], len(columns(own).freedom), False) for own in unmirrored(model))
        return cls(model, views, np.ones(len(views)))

    def column(self, name: str) -> np.ndarray:
        return np.concatenate([getattr(view, name) for view in self.views])

    @cached_property
    def typical_score(self) -> float:
        """Of the positives, if there are any."""
        scores = self.column("score")[self.column("positive")]
        return float(np.median(scores)) if len(scores) else np.inf

    def relabelled(self, positives: Sequence[Example]) -> Cache:
        """With these in place of the old positives, whose mean share they start from."""
        views = []
        for old, new in zip(self.views, self._by_view(positives, True), strict=True):
            new.share[:] = min(old.share[old.positive].sum() / max(len(new), 1), 1)
            views.append(ViewCache.concatenate([new, old[~old.positive]]))
        return replace(self, views=tuple(views))

    def extended(self, negatives: Sequence[Example], capacity: int) -> Cache:
        """With the negatives that are new, and of the old ones the hardest that still fit."""
        scores = np.sort(self.column("score")[~self.column("positive")])[::-1]
        floor = scores[max(capacity - len(negatives), 0) :].max(initial=EASY)
        views = []
        for old, new in zip(self.views, self._by_view(negatives, False), strict=True):
            old = old[old.positive | (old.score > floor)]
            views.append(ViewCache.concatenate([old, new[~np.isin(new.key, old.key)]]))
        return replace(self, views=tuple(views))

    def among(self, images: np.ndarray) -> Cache:
        """The examples of the images for which `images` is true."""
        return replace(self, views=tuple(view[images[view.image]] for view in self.views))

    def solved(self, c: float, rng: np.random.Generator) -> Cache:
        components, views, norms = [], [], np.zeros(len(self.views))
        for k, (component, view) in enumerate(zip(unmirrored(self.model), self.views, strict=True)):
            cost = c * self.balance[k] * np.where(view.positive, POSITIVE_COST, -1)
            share, layout = view.share.copy(), columns(component)
            weights, bias = np.minimum(layout.ceiling, 0), NEVER
            if view.positive.any():
                weights, bias = solve(view.x, cost, share, layout, rng)
                norms[k] = np.sqrt(weights**2 @ (1 / layout.freedom))
            components.append(with_weights(component, weights, bias))
            score = Linear(weights[None], np.array([bias]))(view.x)[:, 0]
            views.append(replace(view, share=share, score=score))
        typical = max(norms.sum(), 1e-9) / max(int(np.count_nonzero(norms)), 1)
        penalties = np.where(norms > 0, norms / typical / self.balance, 1)
        balance = (penalties.mean() / penalties).clip(0.2, 5)
        return Cache(with_views(self.model, components), tuple(views), balance)

    def _by_view(self, examples: Sequence[Example], positive: bool) -> list[ViewCache]:
        return [
            ViewCache.of([example for example in examples if example.view == k], view.x.shape[1], positive)
            for k, view in enumerate(self.views)
        ]


def unmirrored(model: Model) -> list[Component]:
    return [component for component in model.components if not component.mirrored]


def with_views(model: Model, views: Sequence[Component]) -> Model:
    """The model with other components, and their mirror images if it had those."""
    mirror = any(component.mirrored for component in model.components)
    pairs = ([view, view.mirror_image()] if mirror else [view] for view in views)
    return replace(model, components=tuple(component for pair in pairs for component in pair))
