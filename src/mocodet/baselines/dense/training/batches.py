"""Batches of random crops, which are cut from the cached cells and from the pixels alike."""

from collections.abc import Sequence
from io import BytesIO
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from mocodet.baselines.dense.cells import CELL, LEAST
from mocodet.baselines.dense.samples import Sample
from mocodet.baselines.dense.schedule import BATCH, SHRINKING
from mocodet.core.boxes import area

POOL = 8  # so many batches' images are sorted by their shape, so that those of one batch are alike
ZOOM, STRETCH, LIGHT = 0.3, 0.1, 0.2  # the largest changes, as logarithms of their factors
DROPOUT = 0.1  # of the cells' channels
VISIBLE = 0.3  # an object counts if a crop shows this share of it


class Objects(NamedTuple):
    """(image, object), filled up with empty boxes that do not count."""

    boxes: Tensor
    labels: Tensor
    counts: Tensor


class Batch(NamedTuple):
    cells: Tensor
    pixels: Tensor
    objects: Objects


def epoch_order(images: Sequence[Sequence[Sample]], rng: np.random.Generator) -> np.ndarray:
    """(batch, BATCH) numbers of images. Each comes once, and a few twice to fill the last batch."""
    order = np.resize(rng.permutation(len(images)), -(-len(images) // BATCH) * BATCH)
    shapes = np.array([images[number][0].cells.shape for number in order.tolist()])
    order = order[np.lexsort([shapes[:, 0] / shapes[:, 1], np.arange(len(order)) // (POOL * BATCH)])]
    return rng.permutation(order.reshape(-1, BATCH))


def batch_of(samples: Sequence[Sample], scale: np.ndarray, crop: int, rng: np.random.Generator) -> Batch:
    """`scale` is the projection's, and `crop` the most cells along a side."""
    usual = np.median([sample.cells.shape[:2] for sample in samples], axis=0)
    canvas = usual.clip(max=crop) * rng.uniform(SHRINKING, 1)
    canvas = LEAST * np.rint(canvas / LEAST).clip(min=1).astype(np.int64)  # each new shape costs time
    cells, pixels, objects = zip(*(_cropped(sample, canvas, rng) for sample in samples), strict=True)
    kept = rng.random((len(samples), len(scale), 1, 1)) > DROPOUT
    gains = torch.tensor(kept * scale[:, None, None] / (1 - DROPOUT), dtype=torch.float32)
    light = torch.tensor(np.exp(rng.uniform(-LIGHT, LIGHT, (len(samples), 1, 1, 1))), dtype=torch.float32)
    most = max(1, *(len(boxes) for boxes, _, _ in objects))
    columns = (np.stack([_filled(own, most) for own in column]) for column in zip(*objects, strict=True))
    return Batch(
        _stacked(cells).mul_(gains),
        _stacked(pixels) * light,
        Objects(*map(torch.from_numpy, columns)),
    )


def _cropped(
    sample: Sample, canvas: np.ndarray, rng: np.random.Generator
) -> tuple[Tensor, Tensor, tuple[np.ndarray, ...]]:
    """A random part of a view, stretched to the canvas's rows and columns."""
    zoom = np.exp(rng.uniform(-ZOOM, ZOOM) + rng.uniform(-STRETCH, STRETCH) * np.array([1, -1]))
    shape = np.array(sample.cells.shape[:2])
    extent = np.rint(canvas / zoom).astype(np.int64).clip(1, shape)
    # A crop that would reach beyond the view lies at its edge, or what is there would be seen too rarely.
    slack = extent // 4
    top, left = corner = rng.integers(-slack, shape - extent + slack + 1).clip(0, shape - extent)
    bottom, right = corner + extent
    cells = torch.from_numpy(sample.cells[top:bottom, left:right]).float()
    picture = np.array(Image.open(BytesIO(sample.jpeg.data)))
    pixels = torch.from_numpy(picture[CELL * top : CELL * bottom, CELL * left : CELL * right].copy())

    whole = (sample.boxes - np.tile(corner[::-1], 2)) * np.tile((canvas / extent)[::-1], 2)
    boxes = whole.clip(0, np.tile(canvas[::-1], 2))
    shown, counts = area(boxes) > 0, sample.counts & (area(boxes) >= VISIBLE * area(whole))
    objects = boxes[shown].astype(np.float32), sample.labels[shown], counts[shown]
    return _stretched(cells, canvas), _stretched(pixels, CELL * canvas), objects


def _stretched(values: Tensor, size: np.ndarray) -> Tensor:
    """(row, column, channel), before and after."""
    planes = functional.interpolate(values[None].permute(0, 3, 1, 2), size.tolist(), mode="bilinear")
    return planes[0].permute(1, 2, 0)


def _stacked(maps: Sequence[Tensor]) -> Tensor:
    """(image, channel, row, column), with the channels last in memory, where convolutions are fastest."""
    return torch.stack(list(maps)).permute(0, 3, 1, 2)


def _filled(values: np.ndarray, length: int) -> np.ndarray:
    return np.concatenate([values, np.zeros((length - len(values), *values.shape[1:]), values.dtype)])
