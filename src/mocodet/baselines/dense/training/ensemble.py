"""The folds' heads as one ONNX graph, which is all that detection needs of them."""

import logging
import warnings
from collections.abc import Sequence
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from mocodet.baselines.dense.baseline import Looks
from mocodet.baselines.dense.cells import CELL, LEAST
from mocodet.baselines.dense.projection import Projection
from mocodet.baselines.dense.training.network import Head

LIKELY = -4.0  # the logit above which a place's box gets second looks; of those, one for every two cells
PEAK = 2.0  # what a place gains in that choice by beating its neighbours, so that no object is left out
SECOND_LOOKS = 2


class Ensemble(nn.Module):
    """At each look, the heads' logits and boxes are averaged by their `shares`."""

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
        heads = cast(Sequence[Head], self.heads)
        looks = [head(*inputs) for head in heads]
        places, (rows, columns, _) = mean([look.logits for look in looks]), cells.shape
        chosen = _likeliest(places.amax(1), looks[0].maps, rows * columns // 2)
        logits, boxes = [places[chosen]], mean([look.boxes for look in looks])[chosen]
        for _ in range(SECOND_LOOKS):
            again = [head.look_again(look.maps, boxes[None]) for head, look in zip(heads, looks, strict=True)]
            scores, boxes = map(mean, zip(*again, strict=True))
            logits.append(scores)
        left, top, right, bottom = boxes.unbind(1)
        boxes = torch.stack([left / columns, top / rows, right / columns, bottom / rows], 1).clamp(0, 1)
        stacked = torch.stack(logits, 2)
        return boxes, stacked.mean(2), stacked, places


def _likeliest(logits: Tensor, maps: list[Tensor], most: int) -> Tensor:
    """The numbers of some places, at least one. The `maps` give the levels' shapes."""
    levels = logits.split([own.shape[2] * own.shape[3] for own in maps])
    planes = (level.view(1, 1, *own.shape[2:]) for level, own in zip(levels, maps, strict=True))
    around = torch.cat([functional.max_pool2d(plane, 3, 1, 1).flatten() for plane in planes])
    best = (logits + PEAK * (logits >= around)).topk(most).indices
    is_first = torch.arange(most, device=logits.device) == 0
    return best[((logits[best] > LIKELY) | is_first).nonzero()[:, 0]]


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
