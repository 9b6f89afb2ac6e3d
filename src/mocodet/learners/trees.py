"""Boosted trees as plain arrays, so that a saved detector is data and scores without LightGBM."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveFloat

from mocodet.core.kernels import kernel
from mocodet.settings import Fraction, Settings


class TreeSettings(Settings):
    rounds: NonNegativeInt = 150
    depth: int = Field(default=3, ge=1, le=8)
    rate: Fraction = 0.05
    feature_fraction: Fraction = 0.15
    l2: PositiveFloat = 50


@dataclass(frozen=True)
class Trees:
    """Complete binary trees. Node i has children 2i + 1 and 2i + 2; values above the threshold go right."""

    feature: np.ndarray  # (tree, inner node)
    threshold: np.ndarray
    leaf: np.ndarray  # (tree, leaf)

    @classmethod
    def from_lightgbm(cls, roots: list[dict[str, Any]], depth: int) -> Trees:
        """From the `tree_structure` entries of `Booster.dump_model`, trained without missing values."""
        inner = 2**depth - 1
        feature, threshold = np.zeros((len(roots), inner), np.int32), np.full((len(roots), inner), np.inf)
        leaf = np.zeros((len(roots), inner + 1))

        def fill(tree: int, index: int, node: dict[str, Any]) -> None:
            if index >= inner:
                leaf[tree, index - inner] = node["leaf_value"]
            elif "leaf_value" in node:  # an early leaf: always go left
                fill(tree, 2 * index + 1, node)
            else:
                feature[tree, index], threshold[tree, index] = node["split_feature"], node["threshold"]
                fill(tree, 2 * index + 1, node["left_child"])
                fill(tree, 2 * index + 2, node["right_child"])

        for tree, root in enumerate(roots):
            fill(tree, 0, root)
        return cls(feature, threshold, leaf)

    @cached_property
    def _width(self) -> int:
        return int(self.feature.astype(np.uint32).max()) + 1 if self.feature.size else 0

    def __call__(self, x: np.ndarray) -> np.ndarray:
        if self._width > x.shape[1]:
            raise ValueError("the trees use features that are not there")
        return _sum_of_leaves(np.ascontiguousarray(x, np.float32), self.feature, self.threshold, self.leaf)


@kernel()
def _sum_of_leaves(x: np.ndarray, feature: np.ndarray, threshold: np.ndarray, leaf: np.ndarray) -> np.ndarray:
    out = np.zeros(len(x))
    inner = np.uint64(feature.shape[1])
    for n, row in enumerate(x):
        for tree in range(len(leaf)):
            node = np.uint64(0)
            while node < inner:
                node += node + np.uint64(1 + (row[np.uint32(feature[tree, node])] > threshold[tree, node]))
            out[n] += leaf[tree, node - inner]
    return out
