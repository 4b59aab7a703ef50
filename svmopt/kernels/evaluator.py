"""How a kernel works out one tile of its matrix in floating point. Gram does the tiling."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from svmopt.support import arrays
from svmopt.support.arrays import Floats, Indices, Rows


class Evaluator:
    """A tile's two sides are prepared apart, as `left` and `right`, since each serves many."""

    X: Rows
    error = 0.0  # of an entry, in single precision
    cost = math.inf  # of an entry, in BLAS's multiplications, where the rest of it is compiled

    @property
    def dtype(self) -> Any:
        return self.X.dtype

    def left(self, rows: Indices) -> Any:
        return self.X[rows]

    def right(self, columns: Indices) -> Any:
        return self.X[columns]

    def tile(self, left: Any, right: Any) -> Floats:
        raise NotImplementedError

    def tile_into(
        self, left: Any, right: Any, result: Floats, lines: Indices, across: slice
    ) -> None:
        result[lines, across] = self.tile(left, right)

    def tile_times(self, left: Any, right: Any, weights: Floats) -> Floats:
        return self.tile(left, right) @ weights

    def row(self, index: int) -> Floats:
        return self.tile(self.X, self.right(np.array([index])))[:, 0]

    def in_single_precision(self) -> Evaluator | None:
        return None

    def in_short_integers(self) -> Evaluator | None:
        return None


class InnerProducts(Evaluator):
    """K(x, x') = function(⟨x, x'⟩). With `dense_right`, sparse rows multiply dense columns."""

    def __init__(self, function: Callable[[Floats], Floats], X: Rows, dense_right: bool) -> None:
        self.function, self.X, self.dense_right = function, X, dense_right

    def right(self, columns: Indices) -> Rows:
        return transposed(self.X[columns], self.dense_right)

    def tile(self, left: Any, right: Any) -> Floats:
        return self.function(arrays.dense(left @ right))

    def row(self, index: int) -> Floats:
        return self.function(self.X @ arrays.dense(self.right(np.array([index])))[:, 0])


def transposed(rows: Rows, dense_right: bool) -> Rows:
    """Some rows as the right side of a product."""
    if not sparse.issparse(rows):
        return rows.T
    return rows.T.toarray(order="C") if dense_right else rows.T.tocsr()


def compacted(X: Rows) -> tuple[Rows, bool]:
    """X's non-zero columns in the form that multiplies fastest, and the best `dense_right`."""
    X = arrays.take_columns(X, arrays.used_columns(X))
    density = arrays.density(X)
    if density >= arrays.BOTH_SIDES_DENSE:
        X = arrays.dense(X)
    return X, density >= arrays.ONE_SIDE_DENSE
