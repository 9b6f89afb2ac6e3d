"""The folds' heads as one ONNX graph, which is all that detection needs of them."""

import logging
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from mocodet.baselines.dense.baseline import Looks
from mocodet.baselines.dense.cells import CELL, LEAST
from mocodet.baselines.dense.projection import Projection
from mocodet.baselines.dense.training.loss import iou
from mocodet.baselines.dense.training.network import FirstLook, Head

LIKELY = -6.0  # the logit above which a head proposes a place's box,
CELLS_A_BOX, MOST_BOXES = 3, 1000  # within these limits
PEAK = 2.0  # what a place gains in that choice by beating its neighbours, so that no object is left out
REPEAT = 0.8  # a proposal that has this IoU with a better one gets no second look
SAME, UNSEEN = 0.6, -8.0  # the IoU at which a head has proposed a box too, and its logit if it has not
SECOND_LOOKS = 2
VOTING, TEMPERATURE = 0.7, 1.5  # a box moves to the mean of those with this IoU, weighted by their logits


class Ensemble(nn.Module):
    """Each head proposes boxes, and all look at them again. Their opinions are averaged by their `shares`.

    Heads find an object at different places and levels, so first looks cannot be averaged place by place.
    """

    def __init__(self, heads: Sequence[Head], projection: Projection) -> None:
        super().__init__()
        self.heads = nn.ModuleList(heads)
        self.offset = nn.Buffer(torch.tensor(projection.mean @ projection.whitening))
        self.whitening = nn.Buffer(torch.tensor(projection.whitening))
        self.scale = nn.Buffer(torch.tensor(projection.scale))

    def forward(self, cells: Tensor, pixels: Tensor, shares: Tensor) -> tuple[Tensor, ...]:
        """From (row, column, channel) int8 cells and uint8 pixels to the fields of `Looks`."""

        def mean(values: Sequence[Tensor]) -> Tensor:
            return torch.cat(list(values)).mul(shares[:, None, None]).sum(0)

        projected = (cells.float() @ self.whitening - self.offset).clamp(-127, 127) * self.scale
        inputs = [planes.permute(2, 0, 1)[None] for planes in (projected, pixels.float())]
        heads, (rows, columns, _) = cast(Sequence[Head], self.heads), cells.shape
        looks = [head(*inputs) for head in heads]
        proposals = _proposals(looks, shares, torch.sym_min(rows * columns // CELLS_A_BOX, MOST_BOXES))
        boxes, logits = _distinct(proposals), []
        for _ in range(SECOND_LOOKS):
            again = [head.look_again(look.maps, boxes[None]) for head, look in zip(heads, looks, strict=True)]
            scores, boxes = map(mean, zip(*again, strict=True))
            logits.append(scores)
        stacked = torch.stack([mean([_first_logits(boxes, proposals, len(heads))]), *logits], 2)
        scores = stacked.mean(2)
        left, top, right, bottom = _voted(boxes, scores.amax(1)).unbind(1)
        boxes = torch.stack([left / columns, top / rows, right / columns, bottom / rows], 1).clamp(0, 1)
        places = torch.cat([look.logits for look in looks])
        return boxes, scores, stacked, places.where(shares[:, None, None] > 0, -torch.inf).amax(0)


class Proposals(NamedTuple):
    head: Tensor  # which made each
    boxes: Tensor
    logits: Tensor  # (box, class)


def _proposals(looks: list[FirstLook], shares: Tensor, most: Any) -> Proposals:
    """The likeliest boxes of the heads that have a share; at least one of each."""
    logits, boxes = torch.cat([look.logits for look in looks]), torch.cat([look.boxes for look in looks])
    best, shapes = logits.amax(2), [own.shape[2:] for own in looks[0].maps]
    levels = zip(best.split([rows * columns for rows, columns in shapes], 1), shapes, strict=True)
    around = [functional.max_pool2d(level.view(-1, 1, *shape), 3, 1, 1).flatten(1) for level, shape in levels]
    places = (best + PEAK * (best >= torch.cat(around, 1))).topk(most).indices
    is_first = torch.arange(most, device=best.device) == 0
    head, rank = (((best.gather(1, places) > LIKELY) | is_first) & (shares[:, None] > 0)).nonzero().unbind(1)
    torch._check(head.shape[0] > 0)
    return Proposals(head, boxes[head, places[head, rank]], logits[head, places[head, rank]])


def _distinct(proposals: Proposals) -> Tensor:
    best, boxes = proposals.logits.amax(1), proposals.boxes
    rivals = best.where(iou(boxes[:, None], boxes) > REPEAT, -torch.inf).amax(1)
    distinct = boxes[(best >= rivals).nonzero()[:, 0]]
    torch._check(distinct.shape[0] > 0)
    return distinct


def _first_logits(boxes: Tensor, proposals: Proposals, heads: int) -> Tensor:
    """(head, box, class): those of each head's best proposal of about the same box."""
    is_own = proposals.head == torch.arange(heads, device=boxes.device)[:, None, None]
    is_same = iou(boxes[:, None], proposals.boxes) > SAME
    best, partner = proposals.logits.amax(1).where(is_own & is_same, UNSEEN).max(2)
    return proposals.logits[partner].where(best[..., None] > UNSEEN, UNSEEN)


def _voted(boxes: Tensor, logits: Tensor) -> Tensor:
    overlaps = iou(boxes[:, None], boxes)
    votes = overlaps >= VOTING * overlaps.amax(1, keepdim=True)  # even a box without area has a voter
    return (logits / TEMPERATURE).where(votes, -torch.inf).softmax(1) @ boxes


def exported(heads: Sequence[Head], projection: Projection) -> bytes:
    from mocodet.features.backbone.graphs import OPSET

    ensemble = Ensemble(heads, projection).cpu().eval().to(memory_format=torch.contiguous_format)  # type: ignore[call-overload, unused-ignore]
    rows, columns = (torch.export.Dim(name, min=LEAST, max=10_000) for name in ("rows", "columns"))
    example = {
        "cells": torch.zeros((22, 29, len(projection.mean)), dtype=torch.int8),
        "pixels": torch.zeros((22 * CELL, 29 * CELL, 3), dtype=torch.uint8),
        "shares": torch.ones(len(heads)),
    }
    shapes = {"cells": {0: rows, 1: columns}, "pixels": {0: CELL * rows, 1: CELL * columns}, "shares": None}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it lists the optional libraries that it lacks
    with warnings.catch_warnings(action="ignore", category=FutureWarning), torch.no_grad():
        program = torch.onnx.export(
            ensemble,
            kwargs=example,
            dynamic_shapes=shapes,
            output_names=Looks._fields,
            opset_version=OPSET,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    for part in [graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer]:
        del part.metadata_props[:]  # the exporter's notes name the files of this machine
    return model.SerializeToString()
