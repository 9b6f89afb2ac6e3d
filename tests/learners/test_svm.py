import numpy as np
import pytest
from scipy.optimize import minimize

from mocodet.learners.svm import Columns, solve


def problem(seed):
    rng = np.random.default_rng(seed)
    x = rng.integers(0, 256, (80, 6), np.uint8)
    cost = np.where((x - 128.0) @ rng.normal(size=6) > rng.normal(0, 60, 80), 1, -0.5)
    return x, cost, Columns(np.float32([1e-4] * 5 + [1e-5]), np.float32([np.inf] * 4 + [-0.001] * 2)), rng


def primal_optimum(x, cost, columns):
    """The quadratic programme, with a slack for each row, in weights scaled by 100."""
    width, sign = x.shape[1], np.sign(cost)
    margins = np.column_stack([sign[:, None] * (x - 128.0) / 100, sign, np.eye(len(x))])
    penalty, linear = np.zeros((2, margins.shape[1]))
    penalty[:width], linear[width + 1 :] = 1e-4 / columns.freedom, np.abs(cost)
    bounds = [(None, 100 * float(top)) for top in columns.ceiling] + [(None, None)] + [(0, None)] * len(x)
    return minimize(
        lambda v: (penalty @ v**2 / 2 + linear @ v, penalty * v + linear),
        np.ones(len(linear)),
        jac=True,
        bounds=bounds,
        constraints={"type": "ineq", "fun": lambda v: margins @ v - 1, "jac": lambda v: margins},
        method="SLSQP",
    ).fun


@pytest.mark.parametrize("start", [0.0, 1.0])
@pytest.mark.parametrize("seed", range(3))
def test_it_reaches_the_optimum_from_any_start_within_the_bounds(seed, start):
    x, cost, columns, rng = problem(seed)
    weights, bias = solve(x, cost, np.full(len(x), start), columns, rng)
    hinge = np.maximum(1 - np.sign(cost) * (x @ weights + bias), 0)
    assert (weights <= columns.ceiling).all()
    reached = weights**2 @ (0.5 / columns.freedom) + np.abs(cost) @ hinge
    assert reached == pytest.approx(primal_optimum(x, cost, columns), rel=0.05)
