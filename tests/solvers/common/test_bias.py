"""The closed forms for the best bias, against a search."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from svmopt.solvers.common.bias import balancing_bias, hinge_bias, squared_hinge_bias

BIASES = np.linspace(-5, 5, 1001)[:, None]


@st.composite
def scored_rows(draw):
    row = st.tuples(st.integers(-6, 6), st.sampled_from([-1, 1]), st.sampled_from([1, 0.1, 3]))
    scores, y, costs = np.array(draw(st.lists(row, min_size=2, max_size=8)), dtype=float).T
    y[:2] = -1, 1
    return scores / 2, y, costs


@given(scored_rows())
def test_the_hinge_bias_is_optimal_and_its_slopes_balance(rows):
    scores, y, costs = rows
    bias, slopes = hinge_bias(scores, y, costs)
    shortfall = 1 - y * (scores + bias)
    loss = np.maximum(0, shortfall) @ costs
    assert loss <= (np.maximum(0, 1 - y * (scores + BIASES)) @ costs).min() + 1e-12
    assert ((slopes >= 0) & (slopes <= costs)).all()
    assert slopes @ y == pytest.approx(0)
    assert slopes @ shortfall == pytest.approx(loss)


@given(scored_rows())
def test_the_squared_hinge_bias_zeroes_the_derivative(rows):
    scores, y, costs = rows
    bias = squared_hinge_bias(scores, y, costs)
    assert (costs * y) @ np.maximum(0, 1 - y * (scores + bias)) == pytest.approx(0)


@given(scored_rows())
def test_the_balancing_bias_minimises_the_worst_violation(rows):
    violations, y, _ = rows
    bias, worst = balancing_bias(violations, y)
    assert worst == (violations - y * bias).max()
    assert worst == pytest.approx((violations - y * BIASES).max(axis=1).min())
