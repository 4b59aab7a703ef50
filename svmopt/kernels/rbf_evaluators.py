"""The RBF kernel's matrix in doubles: by one matrix product, unless that would cancel."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from svmopt.kernels.evaluator import Evaluator, InnerProducts
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Rows

# Past this value of gamma·‖x‖², ‖x‖² − 2⟨x, x'⟩ + ‖x'‖² has lost three digits to cancellation.
CANCELLATION_LIMIT = 1e3


def rbf_evaluator(gamma: float, X: Rows, dense_right: bool) -> ByProducts | ByDifferences:
    """Dense rows are centred first, which changes no distance and keeps more digits."""
    largest = gamma * arrays.squared_norms(X).max(initial=0.0)
    if largest > CANCELLATION_LIMIT and dense_right:
        X = arrays.dense(X)
    if sparse.issparse(X):
        squares = gamma * arrays.squared_norms(X)
        extended = _append(X, np.column_stack([-squares, np.ones(len(squares))]))
    else:
        extended = np.ones((X.shape[0], X.shape[1] + 2))
        np.subtract(X, X.mean(axis=0) if largest > 1 else 0.0, out=extended[:, :-2])
        squares = gamma * arrays.squared_norms(extended[:, :-2])
        extended[:, -2] = -squares
    if squares.max(initial=0.0) > CANCELLATION_LIMIT:
        return ByDifferences(gamma, X)
    return ByProducts(gamma, extended, dense_right)


class ByProducts(InnerProducts):
    """X has two extra columns, which let one product give the whole exponent:

    [x, −γ‖x‖², 1] · [2γx', 1, −γ‖x'‖²] = −γ‖x − x'‖².
    """

    def __init__(self, gamma: float, X: Rows, dense_right: bool) -> None:
        super().__init__(lambda exponents: np.exp(exponents, out=exponents), X, dense_right)
        self.gamma = gamma

    def right_rows(self, rows: Rows) -> Rows:
        if sparse.issparse(rows):
            return _append(self.gamma * rows[:, :-2] * 2, rows[:, [-1, -2]])
        rows[:, :-2] *= self.gamma
        rows[:, :-2] *= 2  # apart, since 2γ can overflow
        rows[:, -2:] = rows[:, [-1, -2]]
        return rows


class ByDifferences(Evaluator):
    """Subtracts the rows themselves, which is slower, but as good far from the origin as near."""

    def __init__(self, gamma: float, X: Rows) -> None:
        self.gamma, self.X = gamma, X

    def tile(self, left: Rows, right: Rows) -> Floats:
        return np.exp(-self.gamma * _squared_distances(left, right))


def _append(X: Rows, columns: Rows) -> Rows:
    return sparse.hstack([X, sparse.csr_array(columns)], format="csr")


def _squared_distances(A: Rows, B: Rows) -> Floats:
    from scipy.spatial.distance import cdist

    if sparse.issparse(A):
        # Where B has nothing, a row of A differs from every row of B by the same amount.
        shared = arrays.used_columns(B)
        elsewhere = A.copy()
        elsewhere.data[np.isin(A.indices, shared)] = 0
        inside = cdist(A[:, shared].toarray(), B[:, shared].toarray(), "sqeuclidean")
        return inside + arrays.squared_norms(elsewhere)[:, None]
    return cdist(A, B, "sqeuclidean")
