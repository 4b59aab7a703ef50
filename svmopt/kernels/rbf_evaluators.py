"""The RBF kernel's matrix in doubles: by one matrix product, unless that would cancel."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from svmopt.kernels.evaluator import Evaluator, compacted, transposed
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Indices, Rows

# Past this value of gamma·‖x‖², ‖x‖² − 2⟨x, x'⟩ + ‖x'‖² has lost three digits to cancellation.
CANCELLATION_LIMIT = 1e3
MOST_LARGE = 8  # columns that come near that by themselves, and so are subtracted


def rbf_evaluator(
    gamma: float, X: Rows, of_columns: Callable[[float, Rows], Evaluator]
) -> Evaluator:
    """`of_columns` makes the evaluator for X, or for the rest of X if a few columns are large."""
    rest, large = arrays.without_large_columns(
        X, math.sqrt(CANCELLATION_LIMIT / 4 / gamma), MOST_LARGE
    )
    evaluator = of_columns(gamma, rest)
    if large is None:
        return evaluator
    if isinstance(evaluator, ByProducts):
        return PartlyByDifferences(evaluator, large)
    return of_columns(gamma, X)


def in_numpy(gamma: float, X: Rows) -> Evaluator:
    return by_products(gamma, X, ByProducts)


def by_products(
    gamma: float, X: Rows, make: Callable[[float, Rows, bool], ByProducts]
) -> Evaluator:
    """What `make` gives, or else differences if its products would cancel."""
    X, dense_right = compacted(X)
    products = make(gamma, X, dense_right)
    if not products.keeps_digits and sparse.issparse(X) and dense_right:
        products = make(gamma, X := arrays.dense(X), dense_right)  # which can be centred
    return products if products.keeps_digits else ByDifferences(gamma, X)


class Side(NamedTuple):
    matrix: Any
    heights: Floats


class ByProducts(Evaluator):
    """With z = √(2γ)·x and its *height* h = ½‖z‖², the exponent is ⟨z, z'⟩ − h − h'.

    Dense rows are centred too, which changes no distance and keeps more digits. That is done as
    they are needed, which spares a copy of X. `dense_right` is as for `InnerProducts`.
    """

    @np.errstate(over="ignore", invalid="ignore")
    def __init__(self, gamma: float, X: Rows, dense_right: bool) -> None:
        self.gamma, self.dense_right = gamma, dense_right
        self._scale = math.sqrt(2) * math.sqrt(gamma)  # apart, since 2γ can overflow
        self._mean: Floats | None = None  # if there is none, X holds each z itself
        if sparse.issparse(X):
            self.X = sparse.csr_array((self._scale * X.data, X.indices, X.indptr), X.shape)
            self.heights = arrays.squared_norms(self.X) / 2
        else:
            self.X = X
            sums = arrays.in_blocks(lambda part: X[part].sum(axis=0), X)
            self._mean = np.sum(sums, axis=0) / max(len(X), 1)
            squares = arrays.in_blocks(lambda part: np.vecdot(z := self._z(part), z), X)
            self.heights = np.concatenate(squares) / 2
        self.keeps_digits = bool(self.heights.max(initial=0.0) <= CANCELLATION_LIMIT)

    @property
    def dtype(self) -> Any:
        return self.heights.dtype

    def left(self, rows: Indices) -> Side:
        return Side(self._z(_as_slice(rows)), self.heights[rows])

    def right(self, columns: Indices) -> Side:
        return Side(
            transposed(self._z(_as_slice(columns)), self.dense_right), self.heights[columns]
        )

    def tile(self, left: Side, right: Side) -> Floats:
        return self.exp(self.products(left, right), left.heights, right.heights)

    def row(self, index: int) -> Floats:
        own = arrays.dense(self._every_z[[index]]).T
        return self.exp(self._every_z @ own, self.heights, self.heights[[index]])[:, 0]

    def products(self, left: Side, right: Side) -> Floats:
        return arrays.dense(left.matrix @ right.matrix)

    def take_off(self, products: Floats, A: Floats, B: Floats) -> None:
        """Lower each product by γ‖a − b‖², for some further columns of its two rows."""
        products -= self.gamma * _squared_distances(A, B)

    def exp(self, products: Floats, down: Floats, across: Floats) -> Floats:
        """The kernel, from the products and the heights of their rows and columns."""
        products -= down[:, None]
        products -= across
        return np.exp(products, out=products)

    def exp_times(self, products: Floats, down: Floats, across: Floats, weights: Floats) -> Floats:
        return self.exp(products, down, across) @ weights

    def rounded_to(self, real: Any) -> Self:
        """A copy that holds each z in another precision."""
        other, X = copy.copy(self), self.X
        if sparse.issparse(X):
            other.X = sparse.csr_array((X.data.astype(real), X.indices, X.indptr), X.shape)
        else:
            other.X = np.empty(X.shape, real)
            arrays.in_blocks(lambda part: np.copyto(other.X[part], self._z(part), "same_kind"), X)
        other._mean, other.heights = None, self.heights.astype(real)
        vars(other).pop("_every_z", None)
        return other

    @cached_property
    def _every_z(self) -> Rows:
        return self._z(slice(None))

    def _z(self, rows: Indices | slice) -> Rows:
        if self._mean is None:
            return self.X[rows]
        z = self.X[rows] - self._mean
        z *= self._scale
        return z


class PartlyByDifferences(Evaluator):
    """The `large` columns are subtracted, and the others keep their product."""

    def __init__(self, rest: ByProducts, large: Floats) -> None:
        self.rest, self.large = rest, large
        self.X, self.error, self.cost = rest.X, rest.error, rest.cost

    @property
    def dtype(self) -> Any:
        return self.rest.dtype

    def left(self, rows: Indices) -> Any:
        return self.rest.left(rows), self.large[rows]

    def right(self, columns: Indices) -> Any:
        return self.rest.right(columns), self.large[columns]

    def tile(self, left: Any, right: Any) -> Floats:
        return self.rest.exp(*self._terms(left, right))

    def tile_times(self, left: Any, right: Any, weights: Floats) -> Floats:
        return self.rest.exp_times(*self._terms(left, right), weights)

    def row(self, index: int) -> Floats:
        distances = _squared_distances(self.large, self.large[[index]])[:, 0]
        return self.rest.row(index) * np.exp(-self.rest.gamma * distances)

    def in_single_precision(self) -> Evaluator | None:
        single: Any = self.rest.in_single_precision()
        return single and PartlyByDifferences(single, self.large)

    def in_short_integers(self) -> Evaluator | None:
        rough: Any = self.rest.in_short_integers()
        return rough and PartlyByDifferences(rough, self.large)

    def _terms(self, left: Any, right: Any) -> tuple[Floats, Floats, Floats]:
        products = self.rest.products(left[0], right[0])
        self.rest.take_off(products, left[1], right[1])
        return products, left[0].heights, right[0].heights


class ByDifferences(Evaluator):
    """Subtracts the rows themselves, which is slower, but as good far from the origin as near."""

    def __init__(self, gamma: float, X: Rows) -> None:
        self.gamma, self.X = gamma, X

    def tile(self, left: Rows, right: Rows) -> Floats:
        return np.exp(-self.gamma * _squared_distances(left, right))


def _as_slice(rows: Indices) -> Indices | slice:
    """Rows that follow each other need no copy."""
    if len(rows) > 1 and 0 <= rows[0] == rows[-1] - len(rows) + 1 and (np.diff(rows) == 1).all():
        return slice(rows[0], rows[-1] + 1)
    return rows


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
