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
    times,
)
from svmopt.certificate.expansion import FAR, Expansion, Side, squared_distances
from svmopt.kernels import RBF, Kernel, Polynomial, Precomputed
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Indices, Rows

EXP = 4  # roundoffs: NumPy's exp is taken to be within two units in the last place
LOW = 2.0 ** (1 - HIGH_BITS)  # of a row's length: the most that an entry's low part can be
VANISHED = 800.0  # an exponent past which the kernel is far below UNDERFLOW

# A few columns with γx² past this are subtracted, so that the product of the others cannot cancel.
LARGE, MOST_LARGE = 250.0, 8


class Tile(NamedTuple):
    """K[rows, columns], and its products with some sizes ≥ 0, one row of them a column."""

    values: Floats
    reach: Floats  # at least |K| @ sizes
    roundoffs: Floats | float  # at least |K − the true kernel| @ sizes, in roundoffs


class Entries(NamedTuple):
    """`tile(left(rows), right(columns), sizes)`. Each operand serves many tiles.

    `mirrored(tile, left, right, sizes)`, if there is one, makes K[columns, rows] from that tile.
    `expansion`, if they come from one, can give the same entries in single precision.
    """

    left: Callable[[Indices], Any]
    right: Callable[[Indices], Any]
    tile: Callable[[Any, Any, Floats], Tile]
    mirrored: Callable[[Tile, Any, Any, Floats], Tile] | None = None
    expansion: Expansion | None = None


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
    if sparse.issparse(X):
        X = _narrowed(X)
    dense_enough = arrays.density(X) >= arrays.ONE_SIDE_DENSE
    X = arrays.dense(X) if arrays.density(X) >= arrays.BOTH_SIDES_DENSE else X

    def transposed(block: Rows) -> Rows:
        if not sparse.issparse(block):
            return block.T
        return block.T.toarray(order="C") if dense_enough else block.T.tocsr()

    if isinstance(kernel, Polynomial):
        return _polynomial(kernel, _narrowed(X), transposed, careful)
    assert isinstance(kernel, RBF)
    gamma = kernel.gamma
    if abs(shift := math.frexp(gamma)[1] // 2) > 256:
        # The same kernel, in units in which no distance that matters leaves the doubles.
        gamma, X = math.ldexp(gamma, -2 * shift), X * 2.0**shift
    rest, large = arrays.without_large_columns(X, math.sqrt(LARGE / gamma), MOST_LARGE)
    return (
        (not careful and _rbf_expanded(Expansion(gamma, rest, large, transposed)))
        or _rbf_split(gamma, _narrowed(rest), large, transposed)
        or _rbf_by_differences(gamma, _narrowed(arrays.dense(X)) if dense_enough else X)
    )


def _narrowed(X: Rows) -> Rows:
    return arrays.take_columns(X, arrays.used_columns(X))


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


def _rbf_expanded(expansion: Expansion) -> Entries | None:
    per_height = 2 * expansion.terms + 10
    if not 2 * per_height * expansion.tallest * ROUNDOFF <= FIRST_ORDER_LIMIT:
        return None

    def bounded(K: Floats, rows: Side, columns: Side, sizes: Floats) -> Tile:
        reach, tall = times(K, sizes), times(K, columns.heights[:, None] * sizes)
        roundoffs = EXP * reach + per_height * (rows.heights[:, None] * reach + tall)
        if expansion.has_large:
            cut_off = math.exp(1 - FAR) / ROUNDOFF * sizes.sum(axis=0)
            roundoffs += expansion.from_large * reach + cut_off
        return Tile(K, reach, roundoffs)

    def tile(rows: Side, columns: Side, sizes: Floats) -> Tile:
        K = expansion.kernel(rows, columns, cut_off=expansion.has_large)
        return bounded(K, rows, columns, sizes)

    return Entries(
        expansion.left,
        lambda columns: expansion.right(columns, 2 * expansion.gamma),
        tile,
        lambda tile, rows, columns, sizes: bounded(tile.values.T, columns, rows, sizes),
        expansion,
    )


def _rbf_split(gamma: float, X: Rows, large: Floats | None, transposed: Any) -> Entries | None:
    """The same expansion, with the high parts of all rows on one grid, where it cancels exactly."""
    k, radius = terms(X), float(longest(X).max())
    from_low_parts = 8 * (k + 5) * math.sqrt(k) * LOW * gamma * radius * radius
    if not from_low_parts <= (k + 5) / 8:  # differences would do better
        return None

    def left(rows: Any) -> Any:
        block = X[rows]
        high, low = split(block, np.full(block.shape[0], radius))
        squares = row_products(high, high), row_products(low, high + block)
        return [block, high, low], *squares, rows

    def right(columns: Indices) -> Any:
        parts, *others = left(columns)
        return list(map(transposed, parts)), *others

    def tile(rows: Any, columns: Any, sizes: Floats) -> Tile:
        (A, a_exact, a_rest, down), (B, b_exact, b_rest, across) = rows, columns
        exact, rest = _split_products(A, B)
        distances = a_exact[:, None] + b_exact - 2 * exact
        distances += a_rest[:, None] + b_rest - 2 * rest
        if large is None:
            return _rbf_tile(gamma * np.abs(distances), sizes, 2, from_low_parts)
        distances = np.abs(distances) + squared_distances(large[down], large[across])
        exponents = np.minimum(gamma * distances, VANISHED)
        return _rbf_tile(exponents, sizes, large.shape[1] + 4, from_low_parts)

    return Entries(left, right, tile)


def _rbf_by_differences(gamma: float, X: Rows) -> Entries:
    """‖a − b‖² as a sum of squares, in which nothing cancels. It is slow for many columns."""
    per_exponent = terms(X) * (2 if sparse.issparse(X) else 1) + 3

    def tile(A: Rows, B: Rows, sizes: Floats) -> Tile:
        if sparse.issparse(A):
            differences = (B - A[np.full(B.shape[0], i)] for i in range(A.shape[0]))
            distances = np.array([row_products(D, D) for D in differences])
        else:
            distances = squared_distances(A, B)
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
