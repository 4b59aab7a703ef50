"""Code that meets a form whose conditions it does not know says so, and does not guess."""

from dataclasses import replace

import numpy as np
import pytest

import svmopt as so
from svmopt import plot, terms, testing
from svmopt.auditing.conditions import complementarity_gaps
from svmopt.problems import form_of, restated

X, Y = [[0], [2], [1], [3]], [-1, -1, 1, 1]


def test_the_kit_refuses_a_soft_margin_with_a_level():
    problem = so.SoftMargin(X, Y)
    levelled = restated(problem, replace(form_of(problem), level_price=1.0))
    with pytest.raises(so.InvalidProblem, match="does not know the conditions"):
        testing.check_solver(so.solve, problems=[levelled])


def test_no_rate_is_drawn_for_a_loss_that_has_none():
    with pytest.raises(so.InvalidProblem, match="No rate is known"):
        plot.rate(so.SoftMargin(X, Y, loss=terms.HuberHinge(1)))


@pytest.mark.parametrize(
    ("loss", "values", "slopes"),
    [
        (terms.HuberHinge(1), [0, 0, 0.125, 2.5], [0, 0, 0.5, 1]),
        (
            terms.Logistic(),
            np.log1p(np.exp([-1, 0, 0.5, 3])),
            1 / (1 + np.exp([1, 0, -0.5, -3])),
        ),
    ],
)
def test_a_row_s_gap_is_its_loss_at_zero_and_vanishes_at_its_slope(loss, values, slopes):
    form, shortfall = form_of(so.SoftMargin(X, Y, C=2, loss=loss)), np.array([-1, 0, 0.5, 3])
    gaps = complementarity_gaps(form, np.zeros(4), shortfall)
    assert gaps == pytest.approx(2 * np.array(values))
    assert complementarity_gaps(form, 2 * np.array(slopes), shortfall) == pytest.approx(0)
