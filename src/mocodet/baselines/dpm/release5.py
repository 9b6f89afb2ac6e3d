"""Reading the `.mat` models of DPM release 5."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat

from mocodet.baselines.dpm.correlation import SIZE
from mocodet.baselines.dpm.model import Component, Model
from mocodet.core.errors import InputError
from mocodet.core.files import StrPath
from mocodet.features.channels import mirror
from mocodet.features.fhog import CHANNELS


def read_release5(path: StrPath, label: str | None = None) -> Model:
    """Read a mixture of star models, under its own label unless one is given. Grammars are refused."""
    try:
        with Path(path).open("rb") as file:
            stored = loadmat(file, squeeze_me=True, struct_as_record=False, mat_dtype=True)["model"]
        if stored.type == "M":
            return _model(stored, label or str(getattr(stored, "class")))
    except FileNotFoundError:
        raise InputError(f"{path}: no such model file") from None
    except Exception as error:  # SciPy raises a dozen kinds on damaged files
        raise InputError(f"{path}: not a readable release 5 model ({error!r})") from error
    raise InputError(f"{path}: a grammar model; only mixtures of star models are supported")


def _model(stored: Any, label: str) -> Model:
    rules = np.atleast_1d(stored.rules[int(stored.start) - 1])
    roots = [int(_filter_of(stored, np.atleast_1d(rule.rhs)[0]).blocklabel) for rule in rules]
    views = list(dict.fromkeys(roots))  # a mirror pair shares its weights
    predictors = np.atleast_1d(getattr(stored, "bboxpred", [None] * len(rules)))
    components = tuple(
        _component(stored, rule, predictor, views.index(root))
        for rule, predictor, root in zip(rules, predictors, roots, strict=True)
    )
    return Model(
        label,
        components,
        float(stored.thresh),
        int(stored.sbin),
        int(stored.interval),
        bool(stored.features.extra_octave),
    )


def _component(stored: Any, rule: Any, predictor: Any, view: int) -> Component:
    root, *parts = np.atleast_1d(rule.rhs)
    anchors = np.array([anchor[1::-1] for anchor in rule.anchor[1:]] if parts else [], np.int64)
    box_weights = np.zeros((2 * len(parts) + 3, 4))
    if predictor is not None:
        box_weights = np.column_stack([predictor.x1, predictor.y1, predictor.x2, predictor.y2])
    return Component(
        root=_weights(stored, root),
        parts=np.array([_weights(stored, part) for part in parts]).reshape(len(parts), SIZE, SIZE, CHANNELS),
        anchors=anchors.reshape(-1, 2),
        deformation=np.array([_deformation(stored, part) for part in parts]).reshape(-1, 2, 2),
        bias=stored.features.bias * _block(stored, rule.offset) + _block(stored, rule.loc)[1:],
        box_weights=box_weights,
        view=view,
        mirrored=bool(_filter_of(stored, root).flip),
    )


def _block(stored: Any, owner: Any) -> np.ndarray:
    return np.array(stored.blocks[int(owner.blocklabel) - 1].w, np.float64)


def _filter_of(stored: Any, symbol: float) -> Any:
    terminal = stored.symbols[int(stored.rules[int(symbol) - 1].rhs) - 1]
    return np.atleast_1d(stored.filters)[int(terminal.filter) - 1]


def _weights(stored: Any, symbol: float) -> np.ndarray:
    entry = _filter_of(stored, symbol)
    weights = _block(stored, entry).reshape(*entry.size.astype(int), CHANNELS, order="F")
    return np.ascontiguousarray(mirror(weights) if entry.flip else weights, np.float32)


def _deformation(stored: Any, symbol: float) -> list[list[float]]:
    entry = getattr(stored.rules[int(symbol) - 1], "def")
    qx, lx, qy, ly = _block(stored, entry)
    return [[qy, ly], [qx, -lx if entry.flip else lx]]
