"""An image as a grid of cells, and the frozen network's features of each.

Inside the dense baseline, boxes are measured in cells.
"""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image

from mocodet.features.backbone.embedding import GAIN
from mocodet.features.backbone.stored import Network
from mocodet.features.backbone.weights import Weights

CELL = 16  # pixels of the working size
INPUT_CELL = {"resnet": 16, "dinov2": 14}  # pixels that a backbone needs to give one cell
PITCHES = 0.5, 1.0, 2.0  # of the levels on which a head looks for objects, in cells
LEAST = 4  # cells along a side
WHOLE, WINDOW = 1200, 28  # a backbone sees so many cells at once, or else windows with about this side


def grid_of(shape: Sequence[float] | np.ndarray) -> np.ndarray:
    """The rows and columns for a working height and width. They split evenly into their windows."""
    cells = np.maximum(np.rint(np.divide(shape, CELL)), LEAST)
    windows = windows_of(cells)
    return (np.rint(cells / windows) * windows).astype(np.int64)


def windows_of(cells: np.ndarray) -> np.ndarray:
    """How many there are down and across. Attention costs the square of the cells that it sees."""
    return np.ceil(cells / WINDOW).astype(np.int64) if math.prod(cells) > WHOLE else np.ones(2, np.int64)


def resized(image: np.ndarray, cells: np.ndarray, box: Sequence[float] | None = None) -> np.ndarray:
    """An image, or a box of it, with these rows and columns."""
    rows, columns = cells.tolist()
    size, region = (CELL * columns, CELL * rows), None if box is None else (box[0], box[1], box[2], box[3])
    return np.asarray(Image.fromarray(image).resize(size, Image.Resampling.BICUBIC, region, reducing_gap=3))


def frozen_network(weights: Weights, precision: str) -> Network:
    """From uint8 `pixels` (y, x, colour) to int8 `cells` (row, column, channel).

    Nothing in it is fitted to the images, so an image's cells stay valid when others are added.
    """
    from onnx import TensorProto

    from mocodet.features.backbone.graphs import Graph

    graph = Graph()
    mean, std = 255 * np.array([weights.mean, weights.std], np.float32)
    image = graph.Div(graph.Sub(graph.Cast("pixels", to=TensorProto.FLOAT), mean), std)
    image = graph.Unsqueeze(graph.Transpose(image, perm=[2, 0, 1]), [0])
    size = graph.Mul(graph.Div(graph.Shape("pixels", end=2), [CELL]), [INPUT_CELL[weights.family]])
    image = graph.Resize(image, "", "", size, mode="linear", axes=[2, 3])
    layers = weights.add_to(graph, image, precision).layers
    unit = np.ones(1, np.float32)
    standardised = [
        graph.LayerNormalization(layer, graph.Expand(unit, graph.Shape(layer, start=2))) for layer in layers
    ]
    cells = graph.QuantizeLinear(graph.Concat(*standardised, axis=2), np.float32(1 / GAIN), np.int8(0))
    pixels = np.uint8, ["height", "width", 3]
    return Network.of(graph.model({"pixels": pixels}, {cells: (np.int8, ["rows", "columns", "channels"])}))


def cells_of(backbone: Network, pixels: np.ndarray) -> np.ndarray:
    """The features of an image that `resized` has fitted to a grid."""
    down, across = windows_of(np.array(pixels.shape[:2]) // CELL)

    def strip(pixels: np.ndarray) -> np.ndarray:
        windows = np.hsplit(pixels, across)
        return np.hstack([backbone.run(pixels=np.ascontiguousarray(own))[0] for own in windows])

    return np.vstack([strip(own) for own in np.vsplit(pixels, down)])
