"""A kernel that the user has evaluated."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from svmopt.errors import InvalidProblem
from svmopt.kernels.base import Differentiable, ExactBlock, Kernel
from svmopt.kernels.evaluator import Evaluator
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Indices, Rows
from svmopt.support.typesetting import Formula, formula
from svmopt.support.validation import read_only


@dataclass(frozen=True)
class Precomputed(Kernel):
    """A kernel that you have evaluated: X is the Gram matrix itself.

    A model's centres are then row indices, and its `predict` takes K(new, training).

    Examples
    --------
    >>> import svmopt as so
    >>> problem = so.HardMargin([[2, 1], [1, 2]], ["no", "yes"], kernel=so.Precomputed())
    >>> so.solve(problem).model.predict([[0.5, 1.5]]).tolist()
    ['yes']
    """

    name = "precomputed"
    is_precomputed = True

    def training_data(self, X: Rows) -> Rows:
        return _as_gram_matrix(X)

    def diagonal(self, X: Rows) -> Floats:
        return np.array(X.diagonal())

    def subset(self, X: Rows, rows: Indices) -> Rows:
        return X[np.ix_(rows, rows)]

    def definition(self) -> Formula:
        return formula("K(x, x′), which is precomputed")

    def evaluator(self, X: Rows) -> Evaluator:
        return _Lookup(X)

    def exact_block(self, X: Rows, columns: Sequence[int]) -> ExactBlock:
        from svmopt.kernels.rational import exact_matrix

        return lambda rows: exact_matrix(X[np.ix_(rows, columns)])

    def differentiable(self) -> Differentiable:
        raise InvalidProblem(
            "A precomputed kernel has no features in which centres could move. Use sparsify, "
            "whose centres stay among the rows."
        )


class _Lookup(Evaluator):
    def __init__(self, X: Rows) -> None:
        self.X = X

    def left(self, rows: Indices) -> Indices:
        return rows

    def right(self, columns: Indices) -> Indices:
        return columns

    def tile(self, left: Indices, right: Indices) -> Floats:
        return self.X[np.ix_(left, right)]

    def row(self, index: int) -> Floats:
        return self.X[index]


def _as_gram_matrix(X: Rows) -> Floats:
    """Accept what rounding, even in single precision, can do to a semidefinite matrix."""
    if X.shape[0] != X.shape[1]:
        raise InvalidProblem(f"A precomputed kernel must be square, but its shape is {X.shape}.")
    K, rounding = arrays.dense(X), 4 * float(np.finfo(np.float32).eps)
    # Judge each entry against its own diagonal, so that one huge row cannot hide a fault.
    floor = max(np.finfo(float).eps * np.abs(K).max() / rounding, np.finfo(float).tiny)
    lengths = np.sqrt(np.maximum(K.diagonal(), floor))
    cosines = K / lengths / lengths[:, None]
    if np.abs(cosines - cosines.T).max() > 4 * rounding:
        raise InvalidProblem("A precomputed kernel must be symmetric: pass K(training, training).")
    cosines[np.diag_indices_from(K)] += rounding * math.sqrt(len(K))
    try:
        np.linalg.cholesky(cosines)
    except np.linalg.LinAlgError:
        raise InvalidProblem(
            "The precomputed kernel is indefinite beyond rounding (its least eigenvalue is "
            f"{np.linalg.eigvalsh(K)[0]:.3g}), so the problem is not convex. Use a positive "
            "semidefinite kernel."
        ) from None
    return read_only(K if np.array_equal(K, K.T) else (K + K.T) / 2)
