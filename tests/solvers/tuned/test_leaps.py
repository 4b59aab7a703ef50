"""A leap of coordinate descent, against the function that it minimises."""

import numba
import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import approx_fprime, minimize_scalar

from svmopt.solvers.tuned import coordinate_descent as loops

leap = numba.njit(loops._leap.py_func)  # Python cannot call an inner loop as it is


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("ceiling", [1.0, np.inf])
def test_a_leap_descends_and_keeps_w_and_the_equalities_in_step(form, ceiling):
    rng = np.random.default_rng(0)
    X, y, alpha = rng.normal(size=(12, 3)), np.resize([1.0, -1.0], 12), rng.uniform(0.4, 0.6, 12)
    group, ones, levels = np.arange(12) // 6, np.ones(12), np.array([0.3, -0.2])
    table = np.column_stack([alpha, y, ones, ones, ceiling * ones, 0.1 * ones, y, group])
    state = loops.State(table, X.T @ (alpha * y), levels.copy(), np.zeros(2), 2.0, np.ones(1, "u8"))

    def imbalance(a):
        return np.bincount(group, y * (a - alpha))

    def value(a):
        v, off = X.T @ (a * y), imbalance(a)
        return v @ v / 2 + 0.05 * a @ a - a.sum() + levels @ off + off @ off

    def best_along(drift, most):
        found = minimize_scalar(lambda t: value(alpha + t * drift), bounds=(0, most))
        return alpha + found.x * drift

    drift = -approx_fprime(alpha, value) * rng.uniform(0.5, 1, 12) / 1000
    wanted = best_along(np.clip(best_along(drift, 1e3), 0, ceiling) - alpha, 1)
    leap(loops.as_parts(form(X)), state, np.arange(12), drift, np.empty(3), np.empty(len(levels)))
    after = table[:, loops.ALPHA]
    assert after == pytest.approx(wanted, abs=1e-4)
    assert value(after) < value(alpha) - 0.1
    assert state.w == pytest.approx(X.T @ (after * y))
    assert state.imbalance == pytest.approx(imbalance(after))
    assert state.level == pytest.approx(levels + 2 * imbalance(after))
