"""The rows of YOLO's text files: a class, and then a box, a polygon, or a box and keypoints."""

import re
from collections.abc import Mapping

import numpy as np

from mocodet.core.errors import InputError
from mocodet.data.entries import Box
from mocodet.data.shapes import bounds, centred
from mocodet.data.text import identifier, number, tidy

MAX_FRACTION = 2  # beyond it a coordinate is no overshoot, but a count of pixels
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?|nan|inf", re.IGNORECASE)


def fields_of(line: str, where: str, least: int = 4) -> tuple[str, list[float]]:
    """A row's class and its numbers, of which it should have at `least` so many.

    Commas separate them, unless spaces or semicolons already do.
    """
    fields = [field.rstrip(",") for field in line.replace(";", " ").split()]
    if len(fields) < 5:
        fields = line.replace(",", " ").replace(";", " ").split() or [line]
    start = 1  # a class name may have several words
    while (
        len(fields) - start > least and not _NUMBER.fullmatch(fields[0]) and not _is_fraction(fields[start])
    ):
        start += 1
    return " ".join(fields[:start]), [number(field.replace(",", "."), where) for field in fields[start:]]


def box_of(where: str, label: str, values: list[float], names: Mapping[str, str], has_keypoints: bool) -> Box:
    """The box of a row's fields, in fractions of the image's size."""
    if has_keypoints:
        values = values[:4]
    if len(values) != 4 and (len(values) < 6 or len(values) % 2):
        hint = ", as a detector writes them with its confidence" if len(values) == 5 else ""
        raise InputError(
            f"{where}: expected a class, then 4 numbers or a polygon's x y pairs; "
            f"found {len(values)} numbers{hint}"
        )
    if (largest := max(values, key=abs)) > MAX_FRACTION:
        raise InputError(f"{where}: coordinates must be fractions of the image's size, not {largest:g}")
    return Box(_label(label, where, names), centred(*values) if len(values) == 4 else bounds(values))


def have_keypoints(rows: list[list[float]]) -> bool:
    """Whether a data set's rows are boxes with keypoints, which have the same form as polygons.

    Such rows are all of one length. Either each keypoint has a flag of 0, 1 or 2, or they lie in their box.
    """
    long = [row for row in rows if len(row) > 4]
    if len({len(row) for row in long}) != 1:
        return False
    boxes, rest = np.hsplit(np.array(long), [4])
    if rest.shape[1] % 3 == 0 and np.isin(flags := rest[:, 2::3], (0, 1, 2)).all():
        could_be_polygons = rest.shape[1] % 2 == 0 and flags.max() < 2 and flags.size < 4  # at the border
        if not could_be_polygons:
            return True
    return rest.shape[1] % 2 == 0 and _lie_in_boxes(rest.reshape(len(rest), -1, 2), boxes)


def _lie_in_boxes(points: np.ndarray, boxes: np.ndarray) -> bool:
    """Whether points (rows, k, 2) suit their boxes better than a polygon's points would by chance."""
    centres, sizes = boxes[:, :2], boxes[:, 2:]
    points = np.where(points.any(axis=2, keepdims=True), points, centres[:, None])  # 0 0 is a missing point
    in_image = (np.abs(centres - 0.5) + sizes / 2 < 0.52).all(axis=1)
    in_box = (np.abs(points - centres[:, None]) <= 0.6 * sizes[:, None]).all(axis=(1, 2))
    # A small polygon passes both tests, as its second point reads as a large size. But then that point
    # lies in the box too, and the points fill little of it.
    size_is_no_point = (np.abs(sizes - centres) > 0.6 * sizes).any(axis=1)
    fill_box = (np.ptp(points, axis=1) > 0.65 * sizes).all(axis=1)
    suits = in_image & in_box
    return bool(suits.mean() >= 0.9 and (suits & (size_is_no_point | fill_box)).mean() >= 0.2)


def _is_fraction(field: str) -> bool:
    return bool(_NUMBER.fullmatch(field)) and (not field.isdigit() or field in ("0", "1"))


def class_key(written: str, where: str) -> str:
    """A row's class in one spelling: an index such as 1 for 1.0, or a name."""
    return identifier(number(written, where)) if _NUMBER.fullmatch(written) else tidy(written)


def _label(written: str, where: str, names: Mapping[str, str]) -> str:
    """The class that a row gives by its index or by its name."""
    key = written if written in names else class_key(written, where)
    if key in names:
        return names[key]
    if not names or (key in names.values() and not key.isdigit()):
        return key
    raise InputError(
        f"{where}: the class {written} is not among the {len(names)} named ones, which count from 0"
    )
