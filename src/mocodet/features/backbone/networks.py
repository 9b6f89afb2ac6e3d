"""timm's ResNets and DINOv2 as ONNX graphs, built from their published weights, so that no PyTorch is needed.

A graph takes a normalised (1, 3, H, W) image, and gives (row, column, channel) cells and a vector for it all.
"""

import os
from collections.abc import Callable, Mapping
from functools import partial
from itertools import count, takewhile
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

# ONNX Runtime reports to its maker unless it finds this on import. The call covers an earlier import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

onnxruntime.disable_telemetry_events()

OPSET, IR_VERSION = 23, 11
PATCH, HEAD = 14, 64  # DINOv2's pixels a token and channels a head

Weights = Mapping[str, np.ndarray]


class Graph:
    """`graph.Relu(x)` adds that operator and names its output. An input that is no name is a constant."""

    def __init__(self, precision: str) -> None:
        self.precision = precision
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def __getattr__(self, operator: str) -> Callable[..., str]:
        return lambda *inputs, **attributes: self.node(operator, 1, *inputs, **attributes)[0]

    def node(self, operator: str, outputs: int, *inputs: Any, **attributes: Any) -> list[str]:
        names = [f"node{len(self.nodes)}.{k}" for k in range(outputs)]
        self.nodes.append(helper.make_node(operator, list(map(self._name, inputs)), names, **attributes))
        return names

    def _name(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"constant{len(self.constants)}"))
        return self.constants[-1].name


def compiled(
    network: Callable[[Graph, Weights, str], list[str]], weights: Weights, precision: str
) -> Callable:
    """The network as a function of an image, on one thread. `precision` is as in `Weights.network`."""
    graph = Graph(precision)
    declare = partial(helper.make_tensor_value_info, elem_type=TensorProto.FLOAT, shape=None)
    outputs = [declare(name) for name in network(graph, weights, "image")]
    image = declare("image", shape=[1, 3, "height", "width"])
    model = helper.make_model(
        helper.make_graph(graph.nodes, "backbone", [image], outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.enable_mem_pattern = 1, False  # images differ in size
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    return lambda pixels: session.run(None, {"image": pixels})


def resnet(graph: Graph, weights: Weights, image: str) -> list[str]:
    """The last two layers side by side, at a stride of 16, and the last one's mean; all as square roots."""

    def convolve(x: str, filters: str, norm: str, stride: int = 1) -> str:
        kernel = weights[f"{filters}.weight"]
        x = graph.Conv(x, kernel, pads=4 * [kernel.shape[-1] // 2], strides=2 * [stride])
        statistics = "weight", "bias", "running_mean", "running_var"
        return graph.BatchNormalization(x, *(weights[f"{norm}.{name}"] for name in statistics))

    def block(x: str, name: str, stride: int) -> str:
        strided, last = (2, 3) if f"{name}.conv3.weight" in weights else (1, 2)
        y = x
        for k in range(1, last + 1):
            y = convolve(y, f"{name}.conv{k}", f"{name}.bn{k}", stride if k == strided else 1)
            y = graph.Relu(y) if k < last else y
        if f"{name}.downsample.0.weight" in weights:
            x = convolve(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        return graph.Relu(graph.Add(x, y))

    x = graph.Relu(convolve(image, "conv1", "bn1", 2))
    layers = [graph.MaxPool(x, kernel_shape=[3, 3], pads=4 * [1], strides=[2, 2])]
    for layer in range(1, 5):
        x = layers[-1]
        for k, name in enumerate(_numbered(weights, f"layer{layer}", "conv1.weight")):
            x = block(x, name, 2 if layer > 1 and k == 0 else 1)
        layers.append(x)
    fine, coarse = layers[-2:]
    enlarged = graph.Resize(coarse, "", "", graph.Shape(fine, start=2), mode="linear", axes=[2, 3])
    cells = graph.Concat(*(graph.LpNormalization(graph.Sqrt(x), axis=1) for x in (fine, enlarged)), axis=1)
    return [
        graph.Transpose(graph.Squeeze(cells, [0]), perm=[1, 2, 0]),
        graph.Sqrt(graph.GlobalAveragePool(coarse)),
    ]


def dinov2(graph: Graph, weights: Weights, image: str) -> list[str]:
    """The last layer's patches, and its class token."""

    def normalise(x: str, name: str) -> str:
        return graph.LayerNormalization(x, weights[f"{name}.weight"], weights[f"{name}.bias"], epsilon=1e-6)

    def linear(x: str, name: str) -> str:
        matrix = weights[f"{name}.weight"].T
        # What enters `fc2` can have a few huge values, beside which 8 bits leave nothing of the others.
        exact = graph.precision == "float" or (graph.precision == "mixed" and name.endswith("fc2"))
        product = graph.MatMul(x, matrix) if exact else _product(graph, x, matrix)
        return graph.Add(product, weights[f"{name}.bias"])

    stem, places = "embeddings.patch_embeddings.projection", weights["embeddings.position_embeddings"]
    x = graph.Conv(image, weights[f"{stem}.weight"], weights[f"{stem}.bias"], strides=2 * [PATCH])
    depth, side, shape = places.shape[2], round(places.shape[1] ** 0.5), graph.Shape(x)
    square = places[0, 1:].T.reshape(1, depth, side, side)
    x = graph.Reshape(graph.Add(x, graph.Resize(square, "", "", shape, mode="cubic")), [1, depth, -1])
    x = graph.Concat(
        weights["embeddings.cls_token"] + places[:, :1], graph.Transpose(x, perm=[0, 2, 1]), axis=1
    )
    for name in _numbered(weights, "encoder.layer", "norm1.weight"):
        y = normalise(x, f"{name}.norm1")
        qkv = (linear(y, f"{name}.attention.attention.{role}") for role in ("query", "key", "value"))
        y = graph.Attention(*qkv, q_num_heads=depth // HEAD, kv_num_heads=depth // HEAD)
        y = linear(y, f"{name}.attention.output.dense")
        x = graph.Add(x, graph.Mul(y, weights[f"{name}.layer_scale1.lambda1"]))
        y = linear(graph.Gelu(linear(normalise(x, f"{name}.norm2"), f"{name}.mlp.fc1")), f"{name}.mlp.fc2")
        x = graph.Add(x, graph.Mul(y, weights[f"{name}.layer_scale2.lambda1"]))
    x = normalise(x, "layernorm")
    cells = graph.Concat(graph.Slice(shape, [2], [4]), [depth], axis=0)
    return [graph.Reshape(graph.Slice(x, [1], [2**31], [1]), cells), graph.Slice(x, [0], [1], [1])]


def _product(graph: Graph, x: str, matrix: np.ndarray) -> str:
    """In 8-bit integers. Weights keep to 7 bits, whose products overflow on no processor."""
    unit = np.abs(matrix).max(axis=0).clip(min=1e-12) / 63
    values, step, zero = graph.node("DynamicQuantizeLinear", 3, x)
    sums = graph.MatMulInteger(
        values, np.rint(matrix / unit).astype(np.int8), zero, np.zeros(len(unit), np.int8)
    )
    return graph.Mul(graph.Cast(sums, to=TensorProto.FLOAT), graph.Mul(step, unit))


def _numbered(weights: Weights, prefix: str, member: str) -> list[str]:
    return list(takewhile(lambda name: f"{name}.{member}" in weights, (f"{prefix}.{k}" for k in count())))
