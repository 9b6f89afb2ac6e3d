"""timm's ResNets and DINOv2 as ONNX graphs, built from their published weights, so that no PyTorch is needed.

A network takes a normalised (1, 3, H, W) image.
"""

from collections.abc import Mapping
from itertools import count, takewhile
from typing import NamedTuple

import numpy as np
from onnx import TensorProto

from mocodet.features.backbone.graphs import Graph

PATCH, HEAD = 14, 64  # DINOv2's pixels a token and channels a head

Weights = Mapping[str, np.ndarray]


class Outputs(NamedTuple):
    """Their names in the graph."""

    cells: str  # (row, column, channel)
    whole: str  # a vector for the image
    layers: list[str]  # maps like `cells`, from the inside of the network to its end


def resnet(graph: Graph, weights: Weights, image: str, precision: str) -> Outputs:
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
    cells = graph.Transpose(graph.Squeeze(cells, [0]), perm=[1, 2, 0])
    return Outputs(cells, graph.Sqrt(graph.GlobalAveragePool(coarse)), [cells])


def dinov2(graph: Graph, weights: Weights, image: str, precision: str) -> Outputs:
    """The last layer's patches, and its class token. `precision` is as in `Weights.network`."""

    def normalise(x: str, name: str) -> str:
        return graph.LayerNormalization(x, weights[f"{name}.weight"], weights[f"{name}.bias"], epsilon=1e-6)

    def linear(x: str, name: str) -> str:
        matrix = weights[f"{name}.weight"].T
        # What enters `fc2` can have a few huge values, beside which 8 bits leave nothing of the others.
        exact = precision == "float" or (precision == "mixed" and name.endswith("fc2"))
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
    layers = []
    for name in _numbered(weights, "encoder.layer", "norm1.weight"):
        y = normalise(x, f"{name}.norm1")
        qkv = (linear(y, f"{name}.attention.attention.{role}") for role in ("query", "key", "value"))
        y = graph.Attention(*qkv, q_num_heads=depth // HEAD, kv_num_heads=depth // HEAD)
        y = linear(y, f"{name}.attention.output.dense")
        x = graph.Add(x, graph.Mul(y, weights[f"{name}.layer_scale1.lambda1"]))
        y = linear(graph.Gelu(linear(normalise(x, f"{name}.norm2"), f"{name}.mlp.fc1")), f"{name}.mlp.fc2")
        x = graph.Add(x, graph.Mul(y, weights[f"{name}.layer_scale2.lambda1"]))
        layers.append(x)
    x = normalise(x, "layernorm")
    grid = graph.Concat(graph.Slice(shape, [2], [4]), [depth], axis=0)
    deep = layers[len(layers) // 2 - 1], layers[3 * len(layers) // 4 - 1], x
    maps = [graph.Reshape(graph.Slice(tokens, [1], [2**31], [1]), grid) for tokens in deep]
    return Outputs(maps[-1], graph.Slice(x, [0], [1], [1]), maps)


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
