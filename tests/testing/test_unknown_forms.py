"""Code that meets a loss whose conditions it does not know says so, and does not guess."""

import numpy as np
import pytest

import svmopt as so
from svmopt import plot, terms, testing
from svmopt.auditing.conditions import complementarity_gaps
from svmopt.problems import form_of

X, Y = [[0], [2], [1], [3]], [-1, -1, 1, 1]


class HuberHinge(terms.Loss):
    """½s² for a slack s up to 1, and s − ½ beyond."""

    def pieces(self, y):
        return [terms.Piece(y, np.ones(len(y)), ceiling=1.0, curvature=1.0)]


@pytest.fixture
def problem(monkeypatch):
    monkeypatch.setitem(terms.LOSS_NAMED, "hinge", HuberHinge())
    return so.SoftMargin(X, Y, C=2)


@pytest.mark.parametrize(
    "use",
    [
        lambda problem: testing.check_solver(so.solve, problems=[problem]),
        lambda problem: so.audit(([1.0], 0.0), X, Y, C=2),
        plot.rate,
    ],
    ids=["check_solver", "audit", "rate"],
)
def test_it_is_refused(problem, use):
    with pytest.raises(so.InvalidProblem, match=r"does not know the conditions|No rate is known"):
        use(problem)


def test_a_row_s_gap_is_its_loss_at_zero_and_vanishes_at_the_slope_of_that_loss(problem):
    form, shortfall = form_of(problem), np.array([-1, 0, 0.5, 3])
    assert complementarity_gaps(form, np.zeros(4), shortfall) == pytest.approx([0, 0, 0.25, 5])
    assert complementarity_gaps(form, np.array([0, 0, 1, 2]), shortfall) == pytest.approx(0)
