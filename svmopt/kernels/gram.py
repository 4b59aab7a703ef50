"""A kernel matrix that is never stored: any block of it, or its product with a vector."""

from __future__ import annotations

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse

from svmopt.kernels import RBF, Kernel, Polynomial, Precomputed
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Indices, Rows
from svmopt.support.threads import for_each, tiles

TILE_ROWS, TILE_COLUMNS = 256, 512  # one megabyte: it is still in cache when exp reads it
WORTH_COMPILING = 2 * 10**7  # kernel entries

# Past this value of gamma·‖x‖², ‖x‖² − 2⟨x, x'⟩ + ‖x'‖² has lost three digits to cancellation.
CANCELLATION_LIMIT = 1e3


class Gram:
    """The kernel between any two sets of rows of X, each named by an array of indices."""

    def __init__(self, kernel: Kernel, X: Rows, *, keep_sparse: bool = False) -> None:
        self.kernel = kernel
        self.by_differences = False
        if not isinstance(kernel, Precomputed):
            X = arrays.take_columns(X, arrays.used_columns(X))
            self.dense_right = arrays.density(X) >= arrays.ONE_SIDE_DENSE
            if arrays.density(X) >= arrays.BOTH_SIDES_DENSE and not keep_sparse:
                X = arrays.dense(X)
        self.X = self._with_heights(X, kernel.gamma) if isinstance(kernel, RBF) else X

    def _with_heights(self, X: Rows, gamma: float) -> Rows:
        """Two extra columns let one product give the whole exponent:

        [x, −γ‖x‖², 1] · [2γx', 1, −γ‖x'‖²] = −γ‖x − x'‖².
        """
        tallest = gamma * arrays.squared_norms(X).max(initial=0.0)
        if tallest > CANCELLATION_LIMIT and self.dense_right:
            X = arrays.dense(X)
        if sparse.issparse(X):
            heights = gamma * arrays.squared_norms(X)
            extended = _append(X, np.column_stack([-heights, np.ones(len(heights))]))
        else:
            extended = np.ones((X.shape[0], X.shape[1] + 2))
            np.subtract(X, X.mean(axis=0) if tallest > 1 else 0.0, out=extended[:, :-2])
            heights = gamma * arrays.squared_norms(extended[:, :-2])
            extended[:, -2] = -heights
        self.by_differences = heights.max(initial=0.0) > CANCELLATION_LIMIT
        return X if self.by_differences else extended

    def block(self, rows: Indices, columns: Indices) -> Floats:
        result = np.empty((len(rows), len(columns)))
        self.filler(columns)(rows, result)
        return result

    def filler(self, columns: Indices) -> Callable[[Indices, Floats], None]:
        """A function that writes K[rows, columns] into an array, for any rows."""
        rights = [(part, self._right(columns[part])) for part in tiles(len(columns), TILE_COLUMNS)]
        height = self._tile_rows(min(len(columns), TILE_COLUMNS))

        def fill(rows: Indices, result: Floats) -> None:
            def fill_tile(tile: Any) -> None:
                (down, left), (across, right) = tile
                result[down, across] = self._tile(left, right)

            lefts = [(part, self._left(rows[part])) for part in tiles(len(rows), height)]
            for_each(fill_tile, list(product(lefts, rights)))

        return fill

    def times(self, rows: Indices, columns: Indices, weights: Floats) -> Floats:
        """K[rows, columns] @ weights."""
        result = np.zeros((len(rows), *weights.shape[1:]))
        parts = tiles(len(columns), TILE_COLUMNS)
        rights = [(self._right(columns[part]), weights[part]) for part in parts]

        def fill(part: slice) -> None:
            left = self._left(rows[part])
            for right, its_weights in rights:
                result[part] += self._tile_times(left, right, its_weights)

        for_each(fill, tiles(len(rows), self._tile_rows(min(len(columns), TILE_COLUMNS))))
        return result

    def row(self, index: int) -> Floats:
        """One whole row, without the copy of X that `block` would make."""
        if isinstance(self.kernel, Precomputed):
            return self.X[index]
        right = self._right(np.array([index]))
        if self.by_differences:
            return self._tile(self.X, right)[:, 0]
        return from_products(self.kernel, self.X @ arrays.dense(right)[:, 0])

    @staticmethod
    def _tile_rows(columns: int) -> int:
        return int(np.clip(TILE_ROWS * TILE_COLUMNS // max(columns, 1), 64, 4096))

    def _left(self, rows: Indices) -> Any:
        return rows if isinstance(self.kernel, Precomputed) else self.X[rows]

    def _right(self, columns: Indices) -> Any:
        if isinstance(self.kernel, Precomputed):
            return columns
        if self.by_differences:
            return self.X[columns]
        X: Rows = arrays.dense(self.X[columns]) if self.dense_right else self.X[columns]
        if isinstance(self.kernel, RBF) and sparse.issparse(X):
            X = _append(self.kernel.gamma * X[:, :-2] * 2, X[:, [-1, -2]])
        elif isinstance(self.kernel, RBF):
            X[:, :-2] *= self.kernel.gamma
            X[:, :-2] *= 2  # apart, since 2γ can overflow
            X[:, -2:] = X[:, [-1, -2]]
        if sparse.issparse(X):
            return X.T.tocsr()
        return np.ascontiguousarray(X.T) if sparse.issparse(self.X) else X.T

    def _tile_times(self, left: Any, right: Any, weights: Floats) -> Floats:
        return self._tile(left, right) @ weights

    def _tile(self, left: Any, right: Any) -> Floats:
        if isinstance(self.kernel, Precomputed):
            return self.X[np.ix_(left, right)]
        if isinstance(self.kernel, RBF) and self.by_differences:
            return np.exp(-self.kernel.gamma * _squared_distances(left, right))
        return from_products(self.kernel, arrays.dense(left @ right))


def from_products(kernel: Kernel, products: Floats) -> Floats:
    """Kernel values from inner products, which for the RBF kernel are the whole exponents."""
    if isinstance(kernel, RBF):
        return np.exp(products, out=products)
    if isinstance(kernel, Polynomial):
        return _power(kernel.gamma * products + kernel.coef0, kernel.degree)
    return products


def _append(X: Rows, columns: Rows) -> Rows:
    return sparse.hstack([X, sparse.csr_array(columns)], format="csr")


def _power(base: Floats, degree: int) -> Floats:
    """By squaring: NumPy's general power is twenty times slower."""
    if degree == 1:
        return base
    half = _power(base * base, degree // 2)
    return half * base if degree % 2 else half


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
