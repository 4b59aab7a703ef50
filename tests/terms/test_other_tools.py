"""Tools that were made for the hinge work on other terms or refuse them. None ignores one."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import svmopt as so
from svmopt import plot
from svmopt.plot.scenes import as_scene
from svmopt.terms import L1, Bounds, Hinge, Logistic, Piece, Pinball, ScoreConstraint
from tests.terms.test_term_arguments import Own, X, y


@pytest.mark.parametrize("shrink", [so.compress, so.compress_path, so.sparsify_classifier])
def test_a_smaller_model_does_not_drop_a_constraint_in_silence(shrink):
    problem = so.SoftMargin(X, y, kernel=so.RBF(0.1), constraints=[ScoreConstraint([[3, 3]], 1)])
    options = {"size": 2} if shrink is so.compress else {}
    with pytest.raises(so.InvalidProblem, match=r"constraints.*solution\.model"):
        shrink(so.solve(problem, so.Reference()), X, y, **options)


@pytest.mark.parametrize(
    "options",
    [
        {"constraints": [Bounds(0)]},
        {"penalty": L1()},
        *({"loss": loss} for loss in (Hinge(2), Logistic(), Pinball(0.5), 2 * Hinge())),
        *({"loss": Own([piece])} for piece in (Piece(ceiling=5), Piece(curvature=0.01))),
    ],
)
def test_no_rate_is_drawn_where_none_is_proved(options):
    with pytest.raises(so.InvalidProblem, match="No rate is known"):
        plot.rate(so.SoftMargin(X, y, **options))


def test_a_row_with_a_negative_multiplier_is_ringed():
    solution = so.solve(so.SoftMargin(X, y, loss=Pinball(0.5)), so.Reference())
    assert solution.dual.min() < 0
    assert np.array_equal(
        np.flatnonzero(as_scene(solution, None, None).ringed()[0]), solution.support
    )


def test_a_path_draws_the_constrained_weights():
    problems = [so.SoftMargin(X, y, C=C, penalty=L1(), constraints=[Bounds(0)]) for C in (1, 10)]
    solutions = [so.solve(problem, so.Reference()) for problem in problems]
    ax = plot.path(solutions, "weights", ax=Figure().add_subplot())
    assert min(line.get_ydata().min() for line in ax.lines) >= 0
