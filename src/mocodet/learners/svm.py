"""A linear SVM on rows of bytes, by dual coordinate descent.

A library's solver would need the rows as floats, could not resume after rows come and go, and has no
bounds on weights. Rows are centred, which conditions the dual and leaves the bias all but free.
"""

from typing import NamedTuple

import numpy as np

from mocodet.core.kernels import kernel

TOLERANCE = 0.01  # in units of the margin
SWEEPS, INNER = 12, 4  # passes over all rows, and after each over those that are still undecided
NEAR = 0.05  # a row at a bound is undecided if it lies this near the margin


class Columns(NamedTuple):
    freedom: np.ndarray  # weight w costs w^2 / (2 freedom)
    ceiling: np.ndarray  # its upper bound


def solve(
    x: np.ndarray,
    cost: np.ndarray,
    share: np.ndarray,
    columns: Columns,
    rng: np.random.Generator,
) -> tuple[np.ndarray, float]:
    """The weights and bias that minimise the penalty plus each row's hinge loss times |`cost`|.

    `cost` is negative for a negative row. `share` is each row's dual variable as a share of its cost:
    the search starts from it, and leaves the solution in it.
    """
    centre = x[:: -(-len(x) // 500)].mean(axis=0, dtype=np.float32)
    weights, bias = _descend(x, cost, share, centre, columns, rng)
    return weights, bias - float(weights.astype(np.float64) @ centre)


@kernel()
def _descend(
    x: np.ndarray,
    cost: np.ndarray,
    share: np.ndarray,
    centre: np.ndarray,
    columns: Columns,
    rng: np.random.Generator,
) -> tuple[np.ndarray, float]:
    free, lengths = np.zeros(len(centre), np.float32), np.zeros(len(x))  # the weights before their bounds
    for n in range(len(x)):
        lengths[n] = _length(x[n], centre, columns.freedom)
        if share[n]:
            _add(free, x[n], centre, columns.freedom, share[n] * cost[n])
    lever = 1 + lengths.mean()  # the square of the bias's feature
    bias, undecided = lever * (share * cost).sum(), np.ones(len(x), np.bool_)
    for sweep in range(SWEEPS * (1 + INNER)):
        whole, worst = sweep % (1 + INNER) == 0, 0.0
        active = np.flatnonzero(undecided | whole)
        for n in active[np.argsort(rng.random(len(active)))]:
            lack = 1 - np.sign(cost[n]) * (_score(free, x[n], centre, columns.ceiling) + bias)
            undecided[n] = not ((share[n] == 0 and lack < -NEAR) or (share[n] == 1 and lack > NEAR))
            wanted = min(max(share[n] + lack / (abs(cost[n]) * (lengths[n] + lever)), 0.0), 1.0)
            step = (wanted - share[n]) * cost[n]
            if step != 0:
                _add(free, x[n], centre, columns.freedom, step)
                bias += lever * step
                share[n] = wanted
                worst = max(worst, abs(step) * (lengths[n] + lever))
        if whole and worst < TOLERANCE:
            break
    return np.minimum(free, columns.ceiling), bias


@kernel(fastmath={"reassoc", "contract"})
def _score(free: np.ndarray, row: np.ndarray, centre: np.ndarray, ceiling: np.ndarray) -> float:
    total = np.float32(0)
    for d in range(len(row)):
        total += (free[d] if free[d] < ceiling[d] else ceiling[d]) * (np.float32(row[d]) - centre[d])
    return float(total)


@kernel(fastmath={"reassoc", "contract"})
def _length(row: np.ndarray, centre: np.ndarray, freedom: np.ndarray) -> float:
    total = np.float32(0)
    for d in range(len(row)):
        offset = np.float32(row[d]) - centre[d]
        total += offset * offset * freedom[d]
    return float(total)


@kernel(fastmath={"contract"})
def _add(free: np.ndarray, row: np.ndarray, centre: np.ndarray, freedom: np.ndarray, step: float) -> None:
    for d in range(len(row)):
        free[d] += np.float32(step) * freedom[d] * (np.float32(row[d]) - centre[d])
