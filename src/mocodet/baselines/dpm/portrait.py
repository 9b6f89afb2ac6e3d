"""What users are shown of a model: its sizes, and pictures of its filters."""

from functools import cache
from typing import Any

import numpy as np

from mocodet.baselines.dpm.model import Component, Model

GLYPH = 9  # pixels for a part's cell


def summarise(model: Model, zoom: float) -> dict[str, Any]:
    """Windows are in the pixels of an image that is enlarged by `zoom` before the scan."""
    views = [component.view for component in model.components]
    sizes = dict(zip(views, model.root_sizes - 2 * model.margin, strict=True))
    pixels = model.cell / zoom / (2 if model.extra_octave else 1)
    return {
        "features": "FHOG and LBP" if model.sampling.lbp else "FHOG",
        "components": len(model.components),
        "parts": model.n_parts,
        "smallest windows": [f"{cols * pixels:.0f}x{rows * pixels:.0f}" for rows, cols in sizes.values()],
    }


def draw_views(model: Model) -> list[np.ndarray]:
    """Mirror images, and views that no object took, are left out."""
    return [_filters(own) for own in model.components if own.root.any() and not own.mirrored]


def _filters(component: Component) -> np.ndarray:
    """The root's positive weights as oriented strokes and, beside it, the parts at their anchors."""
    root = _strokes(component.root, 2 * GLYPH)
    panels = [root]
    if len(component.parts):
        panels += [np.full((len(root), 4), 255), placed := root // 4]
        for part, (y, x) in zip(component.parts, component.anchors * GLYPH, strict=True):
            framed = np.pad(_strokes(part, GLYPH)[1:-1, 1:-1], 1, constant_values=150)
            window = placed[max(y, 0) : y + len(framed), max(x, 0) : x + len(framed)]
            window[:] = framed[: window.shape[0], : window.shape[1]]
    return np.hstack(panels).astype(np.uint8)


def _strokes(weights: np.ndarray, side: int) -> np.ndarray:
    strengths = np.maximum(weights[..., :27], 0).reshape(*weights.shape[:2], 3, 9).sum(axis=2) ** 2
    cells = np.einsum("yxo,oij->yixj", strengths, _glyphs(side)).reshape(len(weights) * side, -1)
    return (255 * np.sqrt(cells / max(cells.max(), 1e-12))).astype(np.int64)


@cache
def _glyphs(side: int) -> np.ndarray:
    """For each orientation, the edge that has that gradient."""
    y, x = np.indices((side, side)) - (side - 1) / 2
    angle = np.deg2rad(20 * np.arange(9))[:, None, None]
    return np.maximum(1 - np.abs(x * np.cos(angle) + y * np.sin(angle)), 0) ** 2 * (np.hypot(x, y) < side / 2)
