"""The checker's own kernels in doubles, a tile at a time, with each entry's worst error.

Every count of roundoffs here is derived in docs/evidence/error-analysis.md.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from svmopt.certificate.arithmetic import (
    FIRST_ORDER_LIMIT,
    HIGH_BITS,
    ROUNDOFF,
    UNDERFLOW,
    longest,
    row_products,
    split,
    terms,
)
from svmopt.kernels import RBF, Kernel, Polynomial, Precomputed
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Indices, Rows

EXP = 4  # roundoffs: NumPy's exp is taken to be within two units in the last place
LOW = 2.0 ** (1 - HIGH_BITS)  # of a row's length: the most that an entry's low part can be
VANISHED = 800.0  # an exponent past which the kernel is far below UNDERFLOW


class Tile(NamedTuple):
    """K[rows, columns], and its products with some sizes ≥ 0, one row of them a column."""

    values: Floats
    reach: Floats  # at least |K| @ sizes
    roundoffs: Floats | float  # at least |K − the true kernel| @ sizes, in roundoffs


class Entries(NamedTuple):
    """`tile(left(rows), right(columns), sizes)`. Each operand serves many tiles.

    `mirrored(tile, left, right, sizes)`, if there is one, makes K[columns, rows] from that tile.
    """

    left: Callable[[slice], Any]
    right: Callable[[Indices], Any]
    tile: Callable[[Any, Any, Floats], Tile]
    mirrored: Callable[[Tile, Any, Any, Floats], Tile] | None = None


def lengths(kernel: Kernel, X: Rows) -> Floats:
    """‖Φ(x)‖ for each row, or more, to within two roundoffs. Not for the linear kernel."""
    if isinstance(kernel, Precomputed):
        return np.sqrt(np.abs(X.diagonal()))
    if isinstance(kernel, Polynomial):  # gamma, or a long row, magnifies what underflow loses
        base = kernel.gamma * (row_products(X, X) + UNDERFLOW) + kernel.coef0 + UNDERFLOW
        return (base * (1 + 2 * (terms(X) + 5) * ROUNDOFF)) ** (kernel.degree / 2) + UNDERFLOW
    return np.ones(X.shape[0])


def entries_of(kernel: Kernel, X: Rows, *, careful: bool) -> Entries:
    """With `careful`, the errors do not grow with the number of columns, where that can be had."""
    if isinstance(kernel, Precomputed):
        return _looked_up(X)
    X = arrays.take_columns(X, arrays.used_columns(X))
    dense_enough = arrays.density(X) >= arrays.ONE_SIDE_DENSE
    X = arrays.dense(X) if arrays.density(X) >= arrays.BOTH_SIDES_DENSE else X

    def transposed(block: Rows) -> Rows:
        if not sparse.issparse(block):
            return block.T
        return block.T.toarray(order="C") if dense_enough else block.T.tocsr()

    if isinstance(kernel, Polynomial):
        return _polynomial(kernel, X, transposed, careful)
    assert isinstance(kernel, RBF)
    gamma = kernel.gamma
    if abs(shift := math.frexp(gamma)[1] // 2) > 256:
        # The same kernel, in units in which no distance that matters leaves the doubles.
        gamma, X = math.ldexp(gamma, -2 * shift), X * 2.0**shift
    return (
        (not careful and _rbf_expanded(gamma, X, transposed))
        or _rbf_split(gamma, X, transposed)
        or _rbf_by_differences(gamma, arrays.dense(X) if dense_enough else X)
    )


def _looked_up(K: Floats) -> Entries:
    def tile(rows: Floats, columns: Indices, sizes: Floats) -> Tile:
        values = rows[:, columns]
        return Tile(values, np.abs(values) @ sizes, 0.0)

    return Entries(lambda rows: K[rows], lambda columns: columns, tile)


def _polynomial(kernel: Polynomial, X: Rows, transposed: Any, careful: bool) -> Entries:
    """By Cauchy and Schwarz, ‖Φ(a)‖·‖Φ(b)‖ bounds an entry, and is the scale of its errors."""
    k, sizes_of = terms(X), lengths(kernel, X)
    per_product = 1 + 2 * (k + 1) * math.sqrt(k) * LOW if careful else k
    per_entry = kernel.degree * (per_product + 3)
    if per_entry * ROUNDOFF > FIRST_ORDER_LIMIT:
        per_entry = math.inf

    def left(rows: Any) -> Any:
        block = X[rows]
        return sizes_of[rows], [block, *split(block, longest(block))] if careful else [block]

    def right(columns: Indices) -> Any:
        length, parts = left(columns)
        return length, list(map(transposed, parts))

    def tile(rows: Any, columns: Any, sizes: Floats) -> Tile:
        (row_lengths, A), (column_lengths, B) = rows, columns
        products = np.add(*_split_products(A, B)) if careful else arrays.dense(A[0] @ B[0])
        base = kernel.gamma * products + kernel.coef0
        K = base.copy()
        for _ in range(kernel.degree - 1):
            K *= base
        reach = np.outer(row_lengths, column_lengths @ sizes + UNDERFLOW)
        return Tile(K, reach, per_entry * reach)

    return Entries(left, right, tile)


def _rbf_expanded(gamma: float, X: Rows, transposed: Any) -> Entries | None:
    """exp(2γ⟨a, b⟩ − γ‖a‖² − γ‖b‖²): one product, but off by roundoffs of the parts that cancel."""
    X = X if sparse.issparse(X) else X - X.mean(axis=0)
    heights, per_height = gamma * row_products(X, X), 2 * terms(X) + 10
    if not 2 * per_height * heights.max() * ROUNDOFF <= FIRST_ORDER_LIMIT:
        return None

    def tile(rows: Any, columns: Any, sizes: Floats) -> Tile:
        (A, row_heights), (B, column_heights) = rows, columns
        K = arrays.dense(A @ B)
        K -= row_heights[:, None]
        K -= column_heights
        return bounded(np.exp(K, out=K), row_heights, column_heights, sizes)

    def bounded(K: Floats, row_heights: Floats, column_heights: Floats, sizes: Floats) -> Tile:
        reach, tall = np.hsplit(K @ np.hstack([sizes, column_heights[:, None] * sizes]), 2)
        return Tile(K, reach, EXP * reach + per_height * (row_heights[:, None] * reach + tall))

    return Entries(
        lambda rows: (X[rows], heights[rows]),
        lambda columns: (transposed(2 * gamma * X[columns]), heights[columns]),
        tile,
        lambda tile, rows, columns, sizes: bounded(tile.values.T, columns[1], rows[1], sizes),
    )


def _rbf_split(gamma: float, X: Rows, transposed: Any) -> Entries | None:
    """The same expansion, with the high parts of all rows on one grid, where it cancels exactly."""
    k, radius = terms(X), float(longest(X).max())
    from_low_parts = 8 * (k + 5) * math.sqrt(k) * LOW * gamma * radius * radius
    if not from_low_parts <= (k + 5) / 8:  # differences would do better
        return None

    def left(rows: Any) -> Any:
        block = X[rows]
        high, low = split(block, np.full(block.shape[0], radius))
        return [block, high, low], row_products(high, high), row_products(low, high + block)

    def right(columns: Indices) -> Any:
        parts, *squares = left(columns)
        return list(map(transposed, parts)), *squares

    def tile(rows: Any, columns: Any, sizes: Floats) -> Tile:
        (A, a_exact, a_rest), (B, b_exact, b_rest) = rows, columns
        exact, rest = _split_products(A, B)
        distances = a_exact[:, None] + b_exact - 2 * exact
        distances += a_rest[:, None] + b_rest - 2 * rest
        return _rbf_tile(gamma * np.abs(distances), sizes, 2, from_low_parts)

    return Entries(left, right, tile)


def _rbf_by_differences(gamma: float, X: Rows) -> Entries:
    """‖a − b‖² as a sum of squares, in which nothing cancels. It is slow for many columns."""
    from scipy.spatial.distance import cdist

    per_exponent = terms(X) * (2 if sparse.issparse(X) else 1) + 3

    def tile(A: Rows, B: Rows, sizes: Floats) -> Tile:
        if sparse.issparse(A):
            differences = (B - A[np.full(B.shape[0], i)] for i in range(A.shape[0]))
            distances = np.array([row_products(D, D) for D in differences])
        else:
            distances = cdist(A, B, "sqeuclidean")
        return _rbf_tile(np.minimum(gamma * distances, VANISHED), sizes, per_exponent, 0.0)

    return Entries(lambda rows: X[rows], lambda columns: X[columns], tile)


def _rbf_tile(exponents: Floats, sizes: Floats, relative: float, absolute: float) -> Tile:
    """From exponents that are off by `relative` roundoffs of themselves, plus `absolute` ones."""
    K = np.exp(-exponents)
    reach = K @ sizes
    return Tile(K, reach, (EXP + absolute) * reach + relative * ((K * exponents) @ sizes))


def _split_products(A: list[Rows], B: list[Rows]) -> tuple[Floats, Floats]:
    """The exact part of A @ B and the rest, each operand given as [whole, high, low]."""
    return arrays.dense(A[1] @ B[1]), arrays.dense(A[1] @ B[2] + A[2] @ B[0])
