"""The three stages of training: roots, parts, and a last pass over all images."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import cycle, islice

import numpy as np

from mocodet.baselines.dpm.correlation import SIZE
from mocodet.baselines.dpm.model import Component, Model
from mocodet.baselines.dpm.scoring import Scorer
from mocodet.baselines.dpm.training.agreement import check_agreement
from mocodet.baselines.dpm.training.cache import Cache, unmirrored, with_views
from mocodet.baselines.dpm.training.images import TrainingImages
from mocodet.baselines.dpm.training.parts import with_parts
from mocodet.baselines.dpm.training.search import Example, Positive, Search
from mocodet.baselines.dpm.training.settings import Architecture, TrainingSettings
from mocodet.baselines.dpm.training.shapes import aspect_groups, part_count, root_size
from mocodet.baselines.dpm.training.templates import Background, face_one_way, warp
from mocodet.core.errors import InputError
from mocodet.core.rows import Truth, runs
from mocodet.jobs.events import done
from mocodet.learners.folds import UNSEEN
from mocodet.learners.linear import fit_ridge
from mocodet.metrics.voc import FALSE, TRUE, average_precision

log = logging.getLogger(__name__)

PLENTY = 600  # with fewer objects, each weighs more
BATCH, LOSS = 3000, 500  # between two solves, at most: negatives, and the sum of their hinge losses
OVERTIME = 8  # the most images that a visit goes on for, after its tour
PER_IMAGE = 64  # the most negatives from one visit, unless the images are few
VISITS, SETTLED = 8, -0.9
BOX_L2 = 10
THRESHOLDS = -1.3, -1.0
FOLD_ROUNDS = 2
CHECKED = 2  # images of each fold, on which the models are compared


class Trainer:
    """One class's training. `rng` is the stage's; the choice of `objects` is the same in all."""

    def __init__(
        self, data: TrainingImages, objects: Truth, settings: TrainingSettings, rng: np.random.Generator
    ) -> None:
        self.data, self.objects, self.settings, self.rng = data, objects, settings, rng
        self.c = settings.c * max(PLENTY / len(objects), 1) ** 0.5

    def roots(self, label: str, architecture: Architecture) -> Cache:
        """A root for each aspect group: a whitened template first, then a latent SVM."""
        groups = aspect_groups(self.objects.box, architecture)
        views = self._templates(groups, architecture)
        mirrors = [view.mirror_image() for view in views if self.settings.mirror]
        model = Model(label, (*views, *mirrors), -1.0, architecture.cell, margin=architecture.margin)
        return self._rounds(with_views(model, views), groups, self.settings.root_rounds)

    def parts(self, model: Model, most: int) -> Cache:
        """Add parts. From here on, an object may change its view."""
        count = part_count(model.root_sizes - 2 * model.margin, most)
        model = with_views(model, [with_parts(view, count) for view in unmirrored(model)])
        return self._rounds(model, None, self.settings.part_rounds)

    def final(self, cache: Cache, folds: int) -> tuple[Model, tuple[Model, ...]]:
        """The model that ships, and one without each fold. It is an `InputError` if they disagree."""
        seed = self.rng.integers(2**32)  # all tours take the images in one order, so that they share pyramids

        def tours(megapixels: float, count: int, held_out: int) -> list[list[int]]:
            return list(islice(self.data.tours(megapixels, np.random.default_rng(seed), held_out), count))

        (whole,) = tours(self.settings.final_megapixels, 1, UNSEEN)
        fold_tours = [tours(self.settings.round_megapixels, FOLD_ROUNDS, fold) for fold in range(folds)]
        revisited = self._revisited([whole, *(tour for own in fold_tours for tour in own)])
        search = Search(cache.model, self.data, self.objects[:0], None, revisited)
        cache = self._finish(cache, search, whole)
        fold_models = tuple(self._without(cache, fold, search, own) for fold, own in enumerate(fold_tours))

        by_fold = [[image for image in whole if self.data.fold[image] == fold] for fold in range(folds)]
        images = (
            (fold, self.data.load(image)) for fold, own in enumerate(by_fold) for image in own[:CHECKED]
        )
        check_agreement(cache.model, fold_models, images)
        return cache.model, fold_models

    def _finish(self, cache: Cache, search: Search, tour: list[int]) -> Cache:
        """Mine all images, and learn box prediction."""
        cache, positives = self._relabel(cache, Search(cache.model, self.data, self.objects, None))
        cache = self._mine(cache, search, tour, self.c)
        recalled = np.quantile(cache.column("score")[cache.column("positive")], 0.05)
        model = replace(cache.model, threshold=float(recalled.clip(*THRESHOLDS)))
        return replace(cache, model=_with_box_prediction(model, positives))

    def _without(self, cache: Cache, fold: int, search: Search, tours: list[list[int]]) -> Model:
        """The finished model, solved again without a fold's images, so that later stages see those as new.

        Its views and parts mean what the model's do. Other negatives are hard for it, so it mines again.
        """
        used = self.data.fold != fold
        c = self.c * len(used) / max(used.sum(), 1)
        log.info("without fold %d", fold, extra=done((fold + 1) / (self.data.fold.max() + 2)))
        cache = cache.among(used).solved(c, self.rng)
        for tour in tours:
            cache = self._mine(cache, search, tour, c)
        return cache.model

    def _templates(self, groups: np.ndarray, architecture: Architecture) -> list[Component]:
        boxes = self.objects.box
        sizes = np.array([root_size(boxes[groups == view], architecture) for view in np.unique(groups)])
        log.info("%d objects; roots of %s cells", len(boxes), ", ".join(f"{r} x {c}" for r, c in sizes))
        warped: list[list[np.ndarray]] = [[] for _ in sizes]
        for number, rows in runs(self.objects.image):
            image = self.data.load(number)
            for box, view in zip(boxes[rows], groups[rows], strict=True):
                warped[view].append(warp(image, box, sizes[view], architecture))

        images = map(self.data.load, self.rng.permutation(len(self.data.sizes)).tolist())
        background = Background(images, sizes.max(axis=0) + 2 * architecture.margin, architecture)
        views = []
        for view, examples in enumerate(map(np.array, warped)):
            root, bias = background.template(face_one_way(examples) if self.settings.mirror else examples)
            no_parts = np.empty((0, SIZE, SIZE, root.shape[2]), np.float32), np.empty((0, 2), np.int64)
            rest = np.empty((0, 2, 2)), np.full(2, bias), np.zeros((3, 4))
            views.append(Component(root, *no_parts, *rest, view=view, mirrored=False))
        return views

    def _rounds(self, model: Model, groups: np.ndarray | None, count: int) -> Cache:
        tours = list(islice(self.data.tours(self.settings.round_megapixels, self.rng), count))
        cache = Cache.empty(model)
        search = Search(model, self.data, self.objects, groups, self._revisited(tours))
        for number, tour in enumerate(tours, 1):
            log.info("round %d of %d", number, count, extra=done((number - 1) / count))
            cache = self._mine(self._relabel(cache, search)[0], search, tour, self.c)
        return cache

    def _relabel(self, cache: Cache, search: Search) -> tuple[Cache, list[Positive]]:
        positives = list(search.positives(cache.model))
        if not positives:
            raise InputError(f"no window fits any box of {cache.model.label}: they are too small or too thin")
        counts = np.bincount([own.example.view for own in positives], minlength=len(cache.views))
        log.info(
            "%d of %d objects have a window; by view %s", len(positives), len(self.objects), counts.tolist()
        )
        return cache.relabelled([own.example for own in positives]), positives

    def _mine(self, cache: Cache, search: Search, tour: list[int], c: float) -> Cache:
        """One visit to each image. A few images are visited again and again, as each solution moves the
        parts to places that the cache has not seen, until they have nothing new or the round is spent."""
        for visit in range(self._visits(tour)):
            cache, hardest = self._visit(cache, search, tour, c)
            if visit and hardest < SETTLED:
                break
        return cache

    def _visits(self, tour: list[int]) -> int:
        """How often a round has room for the tour."""
        megapixels = self.data.sizes[tour].prod(axis=1).sum() / 1e6
        return int(np.clip(self.settings.round_megapixels / max(megapixels, 1e-6), 1, VISITS))

    def _revisited(self, tours: Iterable[list[int]]) -> set[int]:
        """The images that mining these tours comes back to."""
        visits = Counter(image for tour in tours for image in tour * self._visits(tour))
        return {image for image, count in visits.items() if count > 1}

    def _visit(self, cache: Cache, search: Search, tour: list[int], c: float) -> tuple[Cache, float]:
        """Solve again whenever the images have given a batch. Also returns the highest score that was new.

        A model that is far off makes the same worst mistake in every image, such as firing on the border. A
        batch of nothing else cures that one and brings on another, and the model swings between them. So a
        high loss ends a batch early, and the visit goes on until its last batch was a small correction.
        """
        scorer, most, hardest = Scorer(cache.model), max(PER_IMAGE, BATCH // max(len(tour), 1)), -np.inf
        found: list[Example] = []
        for seen, image in enumerate(islice(cycle(tour), len(tour) + OVERTIME), 1):
            found += search.negatives(scorer, image, most, cache.typical_score)
            far_off, toured = sum(1 + example.score for example in found) >= LOSS, seen >= len(tour)
            if far_off or toured or len(found) >= BATCH:
                known, cache = cache.column("key"), cache.extended(found, self.settings.negatives)
                hardest = cache.column("score")[~np.isin(cache.column("key"), known)].max(initial=hardest)
                cache = cache.solved(c, self.rng)
                log.info("%d of %d images: %s", min(seen, len(tour)), len(tour), _summary(cache))
                scorer, found = Scorer(cache.model), []
            if toured and not far_off:
                break
        return cache, hardest


def _with_box_prediction(model: Model, positives: Sequence[Positive]) -> Model:
    offsets = np.array([own.offsets for own in positives])
    shifts = np.array([own.shifts for own in positives])
    views = []
    for view in unmirrored(model):
        rows = np.array([own.example.view == view.view for own in positives])
        ridge = fit_ridge(offsets[rows, :-1], shifts[rows], BOX_L2)
        views.append(replace(view, box_weights=np.vstack([ridge.weights.T, ridge.bias])))
    return with_views(model, views)


def _summary(cache: Cache) -> str:
    scores, positive = cache.column("score"), cache.column("positive")
    ap = average_precision(scores, np.where(positive, TRUE, FALSE), int(positive.sum()), "voc12")
    negatives, typical = (~positive).sum(), cache.typical_score
    return f"training AP {ap:.1f} against {negatives} hard negatives; median object {typical:.2f}"
