"""The first roots: each view's mean object, whitened against the background (linear discriminants)."""

from collections.abc import Iterable

import numpy as np
from PIL import Image
from scipy.linalg import cho_factor, cho_solve

from mocodet.baselines.dpm.training.settings import Architecture
from mocodet.features.channels import cells, mirror
from mocodet.features.resize import planar, resize

RIDGE = 0.01
BACKGROUND_CELLS, PATCH = 30_000, 32  # to measure the background on: in all, and along a patch
OBJECT, BACKGROUND = 1.0, -2.0  # the scores of their means


def warp(image: np.ndarray, box: np.ndarray, size: np.ndarray, architecture: Architecture) -> np.ndarray:
    """The features of a box that is stretched to `size` cells, with the root's margin."""
    border = architecture.margin + 1
    grown = box + np.tile((box[2:] - box[:2]) * border / size[::-1], 2) * (-1, -1, 1, 1)
    x0, y0, x1, y1 = np.rint(grown).astype(int)
    crop = image.take(np.arange(y0, y1), axis=0, mode="clip").take(np.arange(x0, x1), axis=1, mode="clip")
    rows, cols = ((size + 2 * border) * architecture.cell).tolist()
    warped = Image.fromarray(crop).resize((cols, rows), Image.Resampling.BILINEAR)
    return cells(planar(np.asarray(warped)), [architecture.cell], architecture.lbp)[0]


def face_one_way(examples: np.ndarray) -> np.ndarray:
    """Mirror some of the examples, so that all are most alike.

    This is 2-means with each example and its mirror image kept apart, from the first principal direction.
    """
    mirrored = mirror(examples)
    asymmetry = (examples - mirrored).reshape(len(examples), -1)
    likeness = asymmetry @ asymmetry.T
    side = np.where(np.linalg.eigh(likeness)[1][:, -1] < 0, -1, 1)
    side *= side[0]  # an eigenvector's sign is arbitrary
    np.fill_diagonal(likeness, 0)
    for _ in range(10):
        for n, row in enumerate(likeness):
            side[n] = -1 if row @ side < 0 else 1
    return np.where(side[:, None, None, None] < 0, mirrored, examples)


class Background:
    """The mean cell, and the covariance of two cells by their offset, up to `reach` rows and columns."""

    def __init__(self, images: Iterable[np.ndarray], reach: np.ndarray, architecture: Architecture) -> None:
        patches: list[np.ndarray] = []
        for image in images:
            for scale in (1, 0.5, 0.25):
                (level,) = cells(resize(planar(image), scale), [architecture.cell], architecture.lbp)
                top, left = np.maximum(np.array(level.shape[:2]) - PATCH, 0) // 2
                patches.append(level[top : top + PATCH, left : left + PATCH])
            if sum(patch[..., 0].size for patch in patches) > BACKGROUND_CELLS:
                break
        flat = np.concatenate([patch.reshape(-1, patch.shape[2]) for patch in patches])
        count = max(len(flat), 1)
        self.mean = flat.sum(axis=0) / count

        # With zeros between the patches, an offset in y and x is one shift of the flattened mosaic.
        (rows, cols), width = reach, PATCH + reach[1]
        spaced = [np.pad(p - self.mean, [(0, rows), (0, width - p.shape[1]), (0, 0)]) for p in patches]
        mosaic = np.concatenate(spaced).reshape(-1, len(self.mean))
        self._covariance = np.empty((2 * rows - 1, 2 * cols - 1, len(self.mean), len(self.mean)), np.float32)
        for dy, dx in np.ndindex(rows, 2 * cols - 1):
            if (shift := dy * width + (dx := dx - cols + 1)) >= 0:
                product = mosaic[: len(mosaic) - shift].T @ mosaic[shift:] / count
                self._covariance[dy, dx], self._covariance[-dy, -dx] = product, product.T

    def template(self, examples: np.ndarray) -> tuple[np.ndarray, float]:
        """The filter and bias that tell (n, rows, columns, channel) examples from the background."""
        difference = examples.mean(axis=0) - self.mean
        y, x = np.indices(difference.shape[:2]).reshape(2, -1)
        blocks = np.empty((len(y), len(self.mean), len(y), len(self.mean)), np.float32)
        for cell, row in enumerate(blocks):
            row[:] = self._covariance[y - y[cell], x - x[cell]].swapaxes(0, 1)
        covariance = blocks.reshape(difference.size, difference.size).T  # LAPACK's order, to spare a copy
        covariance[np.diag_indices(difference.size)] += RIDGE
        factor = cho_factor(covariance, overwrite_a=True, check_finite=False)
        weights = cho_solve(factor, difference.ravel(), check_finite=False)
        weights *= (OBJECT - BACKGROUND) / max(weights @ difference.ravel(), 1e-6)
        weights = weights.reshape(difference.shape).astype(np.float32)
        return weights, BACKGROUND - float((weights * self.mean).sum())
