"""The upright box around each shape that labelling tools draw."""

import math
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from mocodet.core.errors import InputError
from mocodet.data.entries import Box, Corners
from mocodet.data.text import number


def coordinates(points: Any, where: str) -> list[float]:
    """x, y, x, y, ... of a list of at least two points."""
    if not (isinstance(points, list) and points[1:] and all(isinstance(p, list) and p[1:] for p in points)):
        raise InputError(f"{where}: expected a list of [x, y] points, found {points!r:.60}")
    return [number(value, where) for point in points for value in point[:2]]


def bounds(values: Sequence[float]) -> Corners:
    """The box around points that are given as x, y, x, y, ..."""
    xs, ys = values[::2], values[1::2]
    return min(xs), min(ys), max(xs), max(ys)


def centred(x: float, y: float, width: float, height: float) -> Corners:
    """The corners of a box with its centre at x, y."""
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def turned(corners: Corners, degrees: float, pivot: tuple[float, float] | None = None) -> Corners:
    """The box around a rectangle that is turned clockwise about `pivot`, by default its centre."""
    if not degrees:
        return corners
    x1, y1, x2, y2 = corners
    x0, y0 = pivot or ((x1 + x2) / 2, (y1 + y2) / 2)
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    values = []
    for x, y in ((x1, y1), (x2, y1), (x2, y2), (x1, y2)):
        values += [x0 + cos * (x - x0) - sin * (y - y0), y0 + sin * (x - x0) + cos * (y - y0)]
    return bounds(values)


def ellipse(x: float, y: float, radius_x: float, radius_y: float, degrees: float = 0) -> Corners:
    """The box around an ellipse that is turned about its centre x, y."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    width, height = math.hypot(radius_x * cos, radius_y * sin), math.hypot(radius_x * sin, radius_y * cos)
    return centred(x, y, 2 * width, 2 * height)


def joined(pieces: Iterable[tuple[Box, Hashable]]) -> list[Box]:
    """One box for the pieces that share a label and a group. A piece of the group None stands alone."""
    boxes: dict[Hashable, Box] = {}
    for position, (box, group) in enumerate(pieces):
        key = position if group is None else (box.label, group)
        boxes[key] = (
            box._replace(corners=bounds([*boxes[key].corners, *box.corners])) if key in boxes else box
        )
    return list(boxes.values())
