"""From rescored candidates to detections: suppression, and box voting."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal

import numpy as np

from mocodet.core.kernels import kernel
from mocodet.core.nms import suppress
from mocodet.core.protocols import PROTOCOLS
from mocodet.core.rows import Detections, Truth, runs
from mocodet.jobs.planner import Planner
from mocodet.learners.folds import generator
from mocodet.metrics.rows import figures
from mocodet.settings import Fraction, Settings
from mocodet.stages.draft import Draft
from mocodet.stages.image import ImageState
from mocodet.stages.stage import Stage

VOTE_TEMPERATURE = 1.5  # a voter's weight falls by a factor of e for this much logit
OVERLAPS, VOTINGS = (0.15, 0.3, 0.45, 0.6), (0.4, 0.55, 0.7, None)  # what `auto` chooses from
CLEAR = 2  # standard errors; by one, some of a dozen rules would gain through chance alone
MAX_IMAGES, RESAMPLES = 2000, 30  # to choose on


class SuppressionSettings(Settings):
    measure: Literal["iou", "own_area"] = "iou"
    overlap: Fraction | Literal["auto"] = "auto"
    voting: Fraction | Literal["auto"] | None = "auto"


class Rule(Settings):
    """One class's settings, once they are chosen. The defaults stay unless others are clearly better."""

    measure: Literal["iou", "own_area"] = "iou"
    overlap: Fraction = 0.3
    voting: Fraction | None = 0.4

    def apply(self, found: Detections) -> Detections:
        """The survivors of each image, best first."""
        kept = [
            rows.start + suppress(found.box[rows], found.score[rows], self.overlap, iou=self.measure == "iou")
            for _, rows in runs(found.image)
        ]
        survivors = found[np.concatenate([np.empty(0, np.int64), *kept])]
        if self.voting is None:
            return survivors
        spans = np.column_stack(
            [np.searchsorted(found.image, survivors.image, side) for side in ("left", "right")]
        )
        return replace(survivors, box=_voted(*_as_floats(survivors), *_as_floats(found), spans, self.voting))


@dataclass(frozen=True)
class Suppression(Stage):
    """Every measurement chooses its own rules, so this stage has no job: it takes those of the last one."""

    classes: dict[str, Rule] | None = None
    settings: Rule | None = None  # up to version 3, one rule served all classes

    sections = {"suppression": (SuppressionSettings, SuppressionSettings())}

    @classmethod
    def plan(cls, plan: Planner, before: Draft) -> Draft:
        return before.with_stage(cls, {"classes": before.steps[-1]})

    def apply(self, image: ImageState) -> None:
        for label, state in image.classes.items():
            rule = self.classes[label] if self.classes else self.settings or Rule()
            image.detections[label] = rule.apply(Detections(state.candidates.image, state.score, state.box))


def choose_rule(
    found: Detections,
    truth: Truth,
    training: np.ndarray,
    settings: SuppressionSettings,
    protocol: str,
    default: Rule = Rule(),  # noqa: B008
) -> Rule:
    """What `settings` leave open, from one class's out-of-fold candidates in the images that are `training`.

    Of the rules that clearly gain over the default, it takes the one with most to spare.
    """
    fixed = {name: value for name, value in settings if value != "auto"}
    rules = [default.model_copy(update=fixed)]
    for overlap, voting in product(OVERLAPS, VOTINGS):
        if voting is None or voting > overlap:  # or survivors would move each other
            rules.append(Rule.model_validate({"overlap": overlap, "voting": voting} | fixed))
    rules = list(dict.fromkeys(rules))
    if len(rules) == 1:
        return rules[0]
    merits = np.nan_to_num(list(map(_judge(found, truth, training, protocol), rules)))
    gains = merits - merits[0]
    return rules[np.argmax(gains[:, 0] - CLEAR * gains[:, 1:].std(axis=1))]


def _judge(
    found: Detections, truth: Truth, training: np.ndarray, protocol: str
) -> Callable[[Rule], np.ndarray]:
    """A rule's figure on the training images, and then on resamples of them. More is better."""
    rng = generator(0, "suppression")
    images = rng.permutation(np.flatnonzero(training))[:MAX_IMAGES]
    weights = np.zeros((1 + RESAMPLES, len(training)), np.int64)
    weights[0, images] = 1
    weights[1:, images] = rng.multinomial(len(images), np.full(len(images), 1 / len(images)), RESAMPLES)
    found = found[weights[0, found.image] > 0]
    protocol = "voc12" if protocol == "voc07" else protocol  # the whole curve is steadier than 11 points
    return lambda rule: (
        PROTOCOLS[protocol].sign * np.array(figures(rule.apply(found), truth, weights, protocol))
    )


def _as_floats(found: Detections) -> tuple[np.ndarray, np.ndarray]:
    return np.ascontiguousarray(found.box, np.float64), np.ascontiguousarray(found.score, np.float64)


@kernel()
def _voted(
    boxes: np.ndarray,
    scores: np.ndarray,
    voters: np.ndarray,
    votes: np.ndarray,
    spans: np.ndarray,
    overlap: float,
) -> np.ndarray:
    """Move each box to the weighted mean of the voters that have this IoU with it, itself among them.

    `spans` has the rows of each box's image among the voters.
    """
    moved, shift = boxes.copy(), np.empty(4)
    for n, (x0, y0, x1, y1) in enumerate(boxes):
        shift[:], total = 0, 0.0
        for k in range(spans[n, 0], spans[n, 1]):
            width = min(x1, voters[k, 2]) - max(x0, voters[k, 0])
            height = min(y1, voters[k, 3]) - max(y0, voters[k, 1])
            if width > 0 and height > 0:
                areas = (x1 - x0) * (y1 - y0) + (voters[k, 2] - voters[k, 0]) * (voters[k, 3] - voters[k, 1])
                if width * height / (areas - width * height) >= overlap:
                    weight = np.exp(min(votes[k] - scores[n], 0) / VOTE_TEMPERATURE)
                    total += weight
                    for edge in range(4):
                        shift[edge] += weight * (voters[k, edge] - boxes[n, edge])
        moved[n] += shift / max(total, 1)
    return moved
