"""What the two looks should say. Both learn a score that rises with their box's IoU, and that box."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from mocodet.baselines.dense.cells import PITCHES
from mocodet.baselines.dense.training.batches import Objects
from mocodet.baselines.dense.training.network import FirstLook

# Task-aligned assignment (Feng et al., 2021): an object takes the places whose score and IoU are best.
PLACES, SCORE_POWER, IOU_POWER = 10, 0.5, 4
FIRST_BOX_WEIGHT, SECOND_BOX_WEIGHT = 2.5, 5.0

PROPOSALS, MOST_PROPOSALS, JITTERED = 32, 128, 1 / 3  # for the second look, in each image
JITTER = 0.15  # of an object's edges, in its size, at most
WRONG, RIGHT = 0.3, 0.9  # the IoUs between which the second look's score rises from 0 to 1
NEAR = 0.4  # the IoU from which it learns to correct a box


def first_loss(look: FirstLook, objects: Objects) -> Tensor:
    with torch.no_grad():
        inside = _inside(look.centres, objects.boxes)
        image, place, taken, quality = _assigned(look, objects, inside)
        cared = _cared(inside, objects, look.logits.shape[2])
        label = objects.labels[image, taken]
        targets = torch.zeros_like(look.logits)
        targets[image, place, label], cared[image, place, label] = quality, 1
    scores = functional.binary_cross_entropy_with_logits(look.logits, targets, cared, reduction="sum")
    boxes = quality @ (1 - giou(look.boxes[image, place], objects.boxes[image, taken]))
    return (scores + FIRST_BOX_WEIGHT * boxes) / quality.sum().clamp(min=1)


@torch.no_grad()
def proposals_of(look: FirstLook, objects: Objects, rng: np.random.Generator) -> Tensor:
    """Boxes of the first look, the likelier the more often, and shifted copies of the objects."""

    def drawn(values: np.ndarray) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=look.boxes.device)

    images, most = objects.counts.shape
    count = min(max(PROPOSALS, 2 * most), MOST_PROPOSALS, look.boxes.shape[1])
    priority = look.logits.amax(2) + drawn(rng.gumbel(size=look.boxes.shape[:2]))
    boxes = look.boxes.take_along_dim(priority.topk(count).indices[..., None], 1)

    copies = int(JITTERED * count)
    chosen = (objects.counts[:, None] + drawn(rng.random((images, copies, most)))).argmax(2, keepdim=True)
    true = objects.boxes.take_along_dim(chosen, 1)
    shifts = JITTER * rng.random((images, copies, 1)) * rng.normal(size=(images, copies, 4)).clip(-3, 3)
    jittered = true + drawn(shifts) * (true[..., 2:] - true[..., :2]).repeat(1, 1, 2)
    exist = objects.counts.any(1)[:, None, None]
    boxes[:, count - copies :] = jittered.where(exist, boxes[:, count - copies :])
    return boxes


def second_loss(proposals: Tensor, logits: Tensor, corrected: Tensor, objects: Objects) -> Tensor:
    with torch.no_grad():
        overlaps = iou(objects.boxes[:, :, None], proposals[:, None])
        cared = _cared(overlaps > WRONG, objects, logits.shape[2])
        best, nearest = (overlaps * objects.counts[..., None]).max(1)
        quality = ((best - WRONG) / (RIGHT - WRONG)).clamp(0, 1)
        targets = torch.zeros_like(logits).scatter(
            2, objects.labels.gather(1, nearest)[..., None], quality[..., None]
        )
        near, true = best > NEAR, objects.boxes.take_along_dim(nearest[..., None], 1)
    cared = cared.maximum((targets > 0).float())
    scores = functional.binary_cross_entropy_with_logits(logits, targets, cared, reduction="sum")
    boxes = (1 - giou(corrected[near], true[near])).sum()
    return (scores + SECOND_BOX_WEIGHT * boxes) / near.sum().clamp(min=PROPOSALS // 4)


def iou(first: Tensor, second: Tensor) -> Tensor:
    shared, union = _shared_and_union(first, second)
    return shared / union


def giou(first: Tensor, second: Tensor) -> Tensor:
    """The generalised IoU (Rezatofighi et al., 2019), which also tells how far apart two boxes are."""
    shared, union = _shared_and_union(first, second)
    hull = _area(first[..., :2].minimum(second[..., :2]), first[..., 2:].maximum(second[..., 2:])) + 1e-6
    return shared / union + union / hull - 1


def _assigned(look: FirstLook, objects: Objects, inside: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """For each place that an object takes: its image, itself, the object, and the score to learn."""
    image, taken, place = (inside & objects.counts[..., None]).nonzero(as_tuple=True)
    overlap = iou(look.boxes[image, place], objects.boxes[image, taken]).clamp(min=1e-3)
    score = look.logits[image, place, objects.labels[image, taken]].sigmoid()
    overlaps, merits = torch.zeros((2, *inside.shape), device=inside.device)
    overlaps[image, taken, place], merits[image, taken, place] = (
        overlap,
        score**SCORE_POWER * overlap**IOU_POWER,
    )

    merits, places = merits.topk(PLACES)
    overlaps = overlaps.gather(2, places) * (merits > 0)
    # A place that several objects want goes to the one that its box fits best.
    best = torch.zeros_like(look.boxes[..., 0]).scatter_reduce(
        1, places.flatten(1), overlaps.flatten(1), "amax"
    )
    won = (merits > 0) & (overlaps == best.gather(1, places.flatten(1)).view_as(places))
    merits, overlaps = merits * won, overlaps * won
    quality = merits / merits.amax(2, keepdim=True) * overlaps.amax(2, keepdim=True)
    image, taken, _ = won.nonzero(as_tuple=True)
    return image, places[won], taken, quality[won]


def _inside(centres: Tensor, boxes: Tensor) -> Tensor:
    """(image, object, place). However thin a box is, some places count as inside it."""
    sides = boxes[..., 2:] - boxes[..., :2]
    reach = (sides / 2).clamp(min=0.6 * PITCHES[0]) * (sides > 0)
    middle = boxes[..., :2] + sides / 2
    across, down = ((centres[:, k] - middle[..., k, None]).abs() < reach[..., k, None] for k in range(2))
    return across & down


def _cared(touches: Tensor, objects: Objects, classes: int) -> Tensor:
    """(image, place, class): 0 where a place `touches` an object of that class that does not count."""
    ignored = functional.one_hot(objects.labels, classes) * ~objects.counts[..., None]
    return (touches.transpose(1, 2).float() @ ignored.float() == 0).float()


def _shared_and_union(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    shared = _area(first[..., :2].maximum(second[..., :2]), first[..., 2:].minimum(second[..., 2:]))
    return shared, _area(*first.chunk(2, -1)) + _area(*second.chunk(2, -1)) - shared + 1e-6


def _area(low: Tensor, high: Tensor) -> Tensor:
    width, height = (high - low).clamp(min=0).unbind(-1)
    return width * height
