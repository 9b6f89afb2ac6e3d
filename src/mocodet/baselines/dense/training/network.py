"""The head, written once: training runs it, and its export is what detects.

The first look gives every place of three levels a score for each class and a box. The second look reads
the maps in and around such a box, and corrects its scores and its edges.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from mocodet.baselines.dense.cells import PITCHES

FINE_POINTS, FINE_REACH = 7, 0.65  # the second look's grid on the finest map, in box sizes from the centre
COARSE_POINTS, COARSE_REACH = 3, 0.3
ATTENTION_HEADS = 4


class FirstLook(NamedTuple):
    """The places of all levels, one after another. Boxes and centres are in cells."""

    logits: Tensor  # (image, place, class)
    boxes: Tensor  # (image, place, 4)
    centres: Tensor  # (place, 2)
    maps: list[Tensor]  # each level's features


def convolution(inputs: int, outputs: int, size: int = 1, stride: int = 1) -> nn.Sequential:
    """With batch normalisation. An even `size` cuts the map into patches."""
    padding = size // 2 if size % 2 else 0
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, padding, bias=False), nn.BatchNorm2d(outputs)
    )


def depthwise(width: int) -> nn.Conv2d:
    return nn.Conv2d(width, width, 3, padding=1, groups=width, bias=False)


class Block(nn.Module):
    """An inverted bottleneck. On a CPU it trains several times as fast as with GELU and wider kernels."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.widen = nn.Sequential(depthwise(width), convolution(width, 2 * width), nn.ReLU(inplace=True))
        self.mix = nn.Sequential(depthwise(2 * width), nn.ReLU(inplace=True))
        self.narrow = convolution(2 * width, width)
        nn.init.constant_(self.narrow.get_parameter("1.weight"), 0.3)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.narrow(self.mix(self.widen(x)))


class Attention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.roles, self.back = convolution(width, 3 * width), nn.Conv2d(width, width, 1)

    def forward(self, x: Tensor) -> Tensor:
        roles = self.roles(x).flatten(2).unflatten(1, (3, ATTENTION_HEADS, -1))
        attended = functional.scaled_dot_product_attention(*roles.transpose(3, 4).unbind(1))
        return x + self.back(attended.transpose(2, 3).reshape(x.shape))


class Head(nn.Module):
    def __init__(self, channels: int, width: int, classes: int) -> None:
        super().__init__()
        fine, relu = 8 * max(width // 24, 1), nn.ReLU(inplace=True)
        halve = nn.MaxPool2d(3, 2, 1)
        self.stem = nn.Sequential(convolution(channels, width), Block(width))
        self.down = nn.Sequential(halve, Block(width))
        self.bottom = nn.Sequential(halve, Block(width), Attention(width), Block(width))
        self.coarse, self.middle, self.fine = Block(width), Block(width), Block(fine)
        self.quarters = nn.Sequential(convolution(width, 4 * fine), nn.PixelShuffle(2))
        self.pixels = nn.Sequential(convolution(3, 24, 4, 4), relu, convolution(24, fine, 3, 2), relu)
        self.second = nn.Sequential(
            nn.Linear(fine * FINE_POINTS**2 + width * COARSE_POINTS**2, 2 * width),
            nn.LayerNorm(2 * width),
            relu,
            nn.Linear(2 * width, 2 * width),
            relu,
        )
        # Four numbers for the box, then the classes, which start as unlikely.
        self.first_outputs = nn.ModuleList(
            _output(inputs, [1.0] * 4 + [-5.0] * classes) for inputs in (fine, width, width)
        )
        self.second_output = _output(2 * width, [0.0] * 4 + [-3.0] * classes)

    def forward(self, cells: Tensor, pixels: Tensor) -> FirstLook:
        """From (image, channel, row, column) features, and pixels from 0 to 255."""
        middle = self.stem(cells)
        coarse = self.down(middle)
        coarse = self.coarse(_joined(coarse, self.bottom(coarse)))
        middle = self.middle(_joined(middle, coarse))
        maps = [self.fine(self.quarters(middle) + self.pixels(pixels)), middle, coarse]
        logits, boxes, centres = [], [], []
        for output, features, pitch in zip(self.first_outputs, maps, PITCHES, strict=True):
            values = output(features.flatten(2).transpose(1, 2)).float()
            rows, columns = (torch.arange(size, device=cells.device) for size in features.shape[2:])
            centre = pitch * (_points(columns, rows) + 0.5)
            reach = pitch * values[..., :4].clamp(max=5).exp()
            logits.append(values[..., 4:])
            boxes.append(torch.cat([centre - reach[..., :2], centre + reach[..., 2:]], 2))
            centres.append(centre)
        return FirstLook(torch.cat(logits, 1), torch.cat(boxes, 1), torch.cat(centres), maps)

    def look_again(self, maps: list[Tensor], boxes: Tensor) -> tuple[Tensor, Tensor]:
        """The logits of (image, box, 4) boxes, and the boxes corrected. None turns inside out."""
        fine = _sampled(maps[0], PITCHES[0], boxes, FINE_POINTS, FINE_REACH)
        coarse = _sampled(maps[1], PITCHES[1], boxes, COARSE_POINTS, COARSE_REACH)
        values = self.second_output(self.second(torch.cat([fine, coarse], 1).transpose(1, 2))).float()
        shifts = 0.2 * values[..., :4]
        inwards = torch.cat([shifts[..., :2].clamp(max=0.45), shifts[..., 2:].clamp(min=-0.45)], 2)
        return values[..., 4:], boxes + inwards * (boxes[..., 2:] - boxes[..., :2]).repeat(1, 1, 2)


def _output(inputs: int, biases: list[float]) -> nn.Linear:
    layer = nn.Linear(inputs, len(biases))
    nn.init.normal_(layer.weight, std=0.01)
    layer.bias = nn.Parameter(torch.tensor(biases))
    return layer


def _joined(x: Tensor, smaller: Tensor) -> Tensor:
    return x + functional.interpolate(smaller, x.shape[2:])


def _points(across: Tensor, down: Tensor) -> Tensor:
    """(point, 2): x and y, row after row."""
    y, x = torch.meshgrid(down, across, indexing="ij")
    return torch.stack([x, y], 2).flatten(0, 1)


def _sampled(features: Tensor, pitch: float, boxes: Tensor, count: int, reach: float) -> Tensor:
    """(image, channel and point, box): a map on a square grid around each box's centre."""
    steps = torch.linspace(-reach, reach, count, device=boxes.device)
    low, high = boxes[:, None, :, :2], boxes[:, None, :, 2:]
    x, y = (((low + high) / 2 + _points(steps, steps)[:, None] * (high - low)) / pitch).unbind(3)
    grid = 2 * torch.stack([x / features.shape[3], y / features.shape[2]], 3) - 1
    return functional.grid_sample(features, grid, align_corners=False).flatten(1, 2)
