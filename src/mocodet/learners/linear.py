"""Linear models. The fitting functions import their solvers, which detection does without."""

from dataclasses import dataclass

import numpy as np

from mocodet.core.kernels import kernel


@dataclass(frozen=True)
class Linear:
    weights: np.ndarray  # (output, feature)
    bias: np.ndarray

    def __call__(self, x: np.ndarray) -> np.ndarray:
        """(row, output). A row's result does not depend on the rows beside it, as it would through BLAS."""
        return _dot(np.ascontiguousarray(x), self.weights) + self.bias


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits))


def fit_logistic(
    x: np.ndarray,
    positive: np.ndarray,
    l2: float,
    *,
    offset: np.ndarray | float = 0.0,
    scale: float | None = None,
    steps: int = 100,
) -> Linear:
    """Logistic regression with a fixed `offset` in each row's logit, which scikit-learn's lacks.

    The penalty applies to features divided by `scale`, by default their standard deviations.
    A faint prior on the bias keeps it finite when only one class is present.
    """
    from scipy.optimize import minimize

    centred, mean, spread = _standardised(x, scale)
    target = positive.astype(np.float64)
    penalty = np.append(np.full(x.shape[1], l2), 0.01)

    def objective(w: np.ndarray) -> tuple[float, np.ndarray]:
        logits = centred @ w[:-1].astype(np.float32) + (w[-1] + offset)
        errors = sigmoid(logits) - target
        loss = (np.logaddexp(0, logits) - target * logits).sum() + penalty @ w**2 / 2
        return loss, np.append(errors.astype(np.float32) @ centred, errors.sum()) + penalty * w

    start = np.zeros(x.shape[1] + 1)
    start[-1] = 0 if np.ndim(offset) else np.log((target.sum() + 1) / (len(target) - target.sum() + 1))
    w = minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": steps, "ftol": 1e-6}).x
    return _restored(w[None, :-1], w[-1:], mean, spread)


def fit_ridge(x: np.ndarray, y: np.ndarray, l2: float, scale: float | None = None) -> Linear:
    """Ridge regression onto the columns of `y`, with `scale` as above. Without rows it predicts 0."""
    from sklearn.linear_model import ridge_regression

    centred, mean, spread = _standardised(x, scale)
    weights, bias = np.zeros((y.shape[1], x.shape[1])), y.sum(axis=0) / max(len(y), 1)
    if len(x):
        weights[:] = ridge_regression(centred, (y - bias).astype(np.float32), l2, solver="cholesky")
    return _restored(weights, bias, mean, spread)


def _standardised(x: np.ndarray, scale: float | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    centred, count = x.astype(np.float32), max(len(x), 1)
    mean = centred.sum(axis=0) / count
    centred -= mean
    spread = (
        np.sqrt(np.einsum("nd,nd->d", centred, centred) / count)
        if scale is None
        else np.full_like(mean, scale)
    )
    spread[spread < 1e-4] = np.inf  # constant but for rounding
    centred /= spread
    return centred, mean, spread


def _restored(weights: np.ndarray, bias: np.ndarray, mean: np.ndarray, spread: np.ndarray) -> Linear:
    weights = np.ascontiguousarray(weights / spread, np.float32)
    return Linear(weights, bias - weights.astype(np.float64) @ mean)


@kernel(fastmath={"reassoc"})
def _dot(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    out = np.empty((len(x), len(weights)))
    for n, k in np.ndindex(out.shape):
        total = np.float32(0)
        for d in range(x.shape[1]):
            total += np.float32(x[n, d]) * weights[k, d]
        out[n, k] = total
    return out
