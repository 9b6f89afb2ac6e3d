"""The dense baseline as one ONNX file, from an image to its boxes. It needs nothing of mocodet to run."""

import json

import numpy as np
import onnx
from onnx import TensorProto

from mocodet.baselines.dense.baseline import FLOOR, OVERLAP, Dense
from mocodet.baselines.dense.cells import CELL, LEAST, WHOLE, WINDOW
from mocodet.features.backbone.graphs import Graph, checked
from mocodet.features.backbone.stored import Network
from mocodet.features.working_size import WorkingSize

MOST_BOXES = 10_000  # of a class


def standalone(dense: Dense, working: WorkingSize) -> bytes:
    """From a uint8 RGB `image` (y, x, colour) to its `boxes`, `scores` and `labels`, best first.

    It does what `WorkingSize`, `cells` and `Dense.evidence` do, but it cuts no image into tiles.
    """
    graph = Graph()
    size = graph.Cast(graph.Shape("image", end=2), to=TensorProto.DOUBLE)
    shape = _working_shape(graph, size, working)
    cells, windows = _grid(graph, shape)
    pixels = _resized(graph, "image", _whole_numbers(graph, shape))
    pixels = _resized(graph, pixels, graph.Mul(cells, CELL))
    inputs = {"cells": _features(graph, dense.backbone, pixels, cells, windows), "pixels": pixels}
    boxes, scores, *_ = graph.include(_graph_of(dense.heads, "heads."), **inputs, shares=dense.shares)

    columns = [dense.classes.index(label) for label in dense.labels]
    logits = graph.Transpose(graph.Gather(scores, columns, axis=1))
    limits = [MOST_BOXES], *np.array([[OVERLAP], [FLOOR]], np.float32)
    kept = graph.NonMaxSuppression(graph.Unsqueeze(boxes, [0]), graph.Unsqueeze(logits, [0]), *limits)
    kept = graph.Slice(kept, [1], [3], [1])  # each one's class and box
    best, order = graph.node("TopK", 2, graph.GatherND(logits, kept), graph.Shape(kept, end=1))
    labels, rows = (graph.Gather(graph.Gather(kept, order), k, axis=1) for k in range(2))
    sides = graph.Cast(graph.Gather(size, [1, 0, 1, 0]), to=TensorProto.FLOAT)
    graph.name_as("boxes", graph.Mul(graph.Gather(boxes, rows), sides))
    graph.name_as("scores", graph.Sigmoid(best))
    graph.name_as("labels", labels)
    return graph.model(
        {"image": (np.uint8, ["height", "width", 3])},
        {"boxes": (np.float32, ["box", 4]), "scores": (np.float32, ["box"]), "labels": (np.int64, ["box"])},
        labels=json.dumps(dense.labels),
    )


def _working_shape(graph: Graph, size: str, working: WorkingSize) -> str:
    room = graph.Sqrt(graph.Div(1e6 * (working.megapixels or np.inf), graph.ReduceProd(size)))
    scale = graph.Min(float(working.zoom), graph.Max(room, float(working.least_zoom)))
    return graph.Max(graph.Round(graph.Mul(size, scale)), 1.0)


def _grid(graph: Graph, shape: str) -> tuple[str, str]:
    """The cells, and the windows, down and across."""

    def windows_of(cells: str) -> str:
        is_large = graph.Greater(graph.ReduceProd(cells), float(WHOLE))
        return graph.Where(is_large, graph.Ceil(graph.Div(cells, float(WINDOW))), 1.0)

    cells = graph.Max(graph.Round(graph.Div(shape, float(CELL))), float(LEAST))
    windows = windows_of(cells)
    cells = graph.Mul(graph.Round(graph.Div(cells, windows)), windows)
    return _whole_numbers(graph, cells), _whole_numbers(graph, windows_of(cells))


def _resized(graph: Graph, image: str, size: str) -> str:
    """With Pillow's bicubic filter."""
    planes = graph.Transpose(graph.Cast(image, to=TensorProto.FLOAT), perm=[2, 0, 1])
    options = {"mode": "cubic", "cubic_coeff_a": -0.5, "antialias": 1, "exclude_outside": 1}
    shape = graph.Concat([1, 3], size, axis=0)  # ONNX Runtime's optimiser fails on the attribute `axes` here
    planes = graph.Resize(graph.Unsqueeze(planes, [0]), "", "", shape, **options)
    values = graph.Clip(graph.Round(graph.Squeeze(planes, [0])), np.float32(0), np.float32(255))
    return graph.Cast(graph.Transpose(values, perm=[1, 2, 0]), to=TensorProto.UINT8)


def _features(graph: Graph, backbone: Network, pixels: str, cells: str, windows: str) -> str:
    """The backbone, on one window after another."""

    def reshaped(values: str, *parts: str | list[int]) -> str:
        return graph.Reshape(values, graph.Concat(*parts, axis=0))

    side = graph.Div(cells, windows)
    split = graph.Gather(graph.Concat(windows, graph.Mul(side, CELL), axis=0), [0, 2, 1, 3])
    pieces = graph.Transpose(reshaped(pixels, split, [3]), perm=[0, 2, 1, 3, 4])
    pieces = reshaped(pieces, [-1], graph.Mul(side, CELL), [3])
    features = graph.Scan(pieces, body=_graph_of(backbone, "window."), num_scan_inputs=1)
    return reshaped(
        graph.Transpose(reshaped(features, windows, side, [-1]), perm=[0, 2, 1, 3, 4]), cells, [-1]
    )


def _whole_numbers(graph: Graph, values: str) -> str:
    return graph.Cast(values, to=TensorProto.INT64)


def _graph_of(network: Network, prefix: str) -> onnx.GraphProto:
    return onnx.compose.add_prefix_graph(checked(network.content.tobytes()).graph, prefix)
