"""Geometry of 0-based continuous boxes: arrays (..., 4) of xmin, ymin, xmax, ymax that broadcast."""

import numpy as np

CORNERS = ["xmin", "ymin", "xmax", "ymax"]


def area(a: np.ndarray) -> np.ndarray:
    """The area of each box; 0 for an inverted one."""
    return np.maximum(a[..., 2] - a[..., 0], 0) * np.maximum(a[..., 3] - a[..., 1], 0)


def intersection(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The area that two boxes share."""
    width = np.minimum(a[..., 2], b[..., 2]) - np.maximum(a[..., 0], b[..., 0])
    height = np.minimum(a[..., 3], b[..., 3]) - np.maximum(a[..., 1], b[..., 1])
    return np.maximum(width, 0) * np.maximum(height, 0)


def iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Intersection over union; 0 for two empty boxes. For all pairs, pass `a[:, None]` and `b`."""
    shared = intersection(a, b)
    union = area(a) + area(b) - shared
    return shared / np.where(union > 0, union, 1)


def claim(a: np.ndarray, b: np.ndarray, region: np.ndarray) -> np.ndarray:
    """IoU or, where `b` is a `region` to ignore, the share of `a` that lies in it."""
    return np.where(region, intersection(a, b) / np.maximum(area(a), 1), iou(a, b))


def extent(a: np.ndarray) -> np.ndarray:
    """Width, height, width, height: a box's size along each of its coordinates."""
    return np.tile(a[..., 2:] - a[..., :2], 2)


def mirror_shifts(shifts: np.ndarray) -> np.ndarray:
    """Moves of a box's four edges as seen in a mirror, where left and right trade places."""
    return shifts[..., [2, 1, 0, 3]] * (-1, 1, -1, 1)
