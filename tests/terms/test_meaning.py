"""Terms whose meaning depends on the rest of the problem."""

import numpy as np
import pytest

import svmopt as so
from svmopt import terms


@pytest.mark.parametrize("rows", [slice(None), [4, 1]])
def test_a_score_constraint_takes_rows_of_a_gram_matrix_that_is_not_quite_symmetric(rows):
    X, y = np.random.default_rng(0).normal(size=(6, 8)), [-1, 1] * 3
    K = X @ X.T
    K[np.triu_indices(6, 1)] *= 1 + 2.0**-50

    def optimum(data, kernel):
        limit = terms.ScoreConstraint(data[rows], lower=-0.25, upper=0.25)
        return so.solve(so.SoftMargin(data, y, kernel=kernel, constraints=[limit])).objective

    assert optimum(K, so.Precomputed()) == pytest.approx(optimum(X, so.Linear()), rel=2e-6)


def test_a_loss_that_only_rises_with_the_margin_is_refused_alone():
    class TooSure(terms.Loss):
        def pieces(self):
            return [terms.Piece(sign=-1, target=-2, ceiling=1)]

    with pytest.raises(so.InvalidProblem, match="rewards no right answer"):
        so.SoftMargin([[0], [1]], [-1, 1], loss=TooSure())
    solution = so.solve(so.SoftMargin([[0], [1]], [-1, 1], loss=TooSure() + terms.Hinge()))
    assert solution.dual == pytest.approx([1, 1], abs=1e-5)
