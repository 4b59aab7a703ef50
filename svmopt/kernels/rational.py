"""Kernels beyond double precision, for the searches. The verifier has its own.

Doubles are fractions, so the linear, polynomial and precomputed kernels have exact values. RBF's
are rounded to FLINT's precision. Rows that were not given in doubles are a dense array of objects.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, ctx, fmpq, fmpq_mat

from svmopt.kernels.base import ExactBlock, Kernel
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Indices, Rows
from svmopt.support.threads import tiles

TILE_ROWS = 128


def exact(value: float | Fraction) -> Any:
    return fmpq(*value.as_integer_ratio())


def to_fraction(value: Any) -> Fraction:
    value = fmpq(value)
    return Fraction(int(value.p), int(value.q))


def midpoint(ball: Any) -> Any:
    """As a fraction; 0 for a number such as exp(−10¹²), which would not fit in memory as one."""
    mantissa, exponent = ball.mid().man_exp()
    if exponent < -64 * ctx.prec:
        return fmpq(0)
    return fmpq(mantissa << int(exponent)) if exponent >= 0 else fmpq(mantissa, 1 << int(-exponent))


def rounded(value: Any) -> Any:
    return midpoint(arb(value))


def exact_matrix(values: Floats) -> Any:
    if values.dtype == object:  # fractions, which are slow to sort
        return fmpq_mat(*values.shape, [exact(x) if x else 0 for x in values.ravel().tolist()])
    distinct, at = np.unique(values, return_inverse=True)
    converted = np.array([exact(value) for value in distinct.tolist()], dtype=object)
    return fmpq_mat(*values.shape, converted[at.ravel()].tolist())


def exact_products(X: Rows, columns: Sequence[int]) -> ExactBlock:
    """The inner products of any rows of X with those that `columns` names."""
    used = arrays.used_columns(X[list(columns)])
    right = _exact_rows(X, columns, used).transpose()
    return lambda rows: _exact_rows(X, rows, used) * right


def exact_squared_norms(X: Rows, rows: Sequence[int]) -> list[Any]:
    chosen = arrays.dense(X[list(rows)])
    return [sum((exact(x) ** 2 for x in row[row != 0].tolist()), fmpq(0)) for row in chosen]


def _exact_rows(X: Rows, rows: Sequence[int], columns: Indices) -> Any:
    return exact_matrix(arrays.dense(X[list(rows)][:, columns]))


class ExactKernel:
    """What Gram is in doubles: any block of the kernel matrix, or its product with a vector."""

    def __init__(self, kernel: Kernel, X: Rows) -> None:
        self.kernel, self.X = kernel, X

    def block(self, rows: Sequence[int], columns: Sequence[int]) -> Any:
        return next(self.blocks(rows, columns, len(rows)))

    def blocks(
        self, rows: Sequence[int], columns: Sequence[int], height: int = TILE_ROWS
    ) -> Iterator[Any]:
        """K[rows, columns], a few rows at a time."""
        block = self.kernel.exact_block(self.X, columns)
        return (block(list(rows[part])) for part in tiles(len(rows), height))

    def times(self, rows: Sequence[int], columns: Sequence[int], weights: list[Any]) -> list[Any]:
        """K[rows, columns] @ weights."""
        if not columns:
            return [fmpq(0)] * len(rows)
        if self.kernel.is_linear:
            used, w = self.combination(columns, weights)
            parts = (rows[part] for part in tiles(len(rows), 8 * TILE_ROWS))
            return [score for part in parts for score in (self.features(part, used) * w).entries()]
        vector = fmpq_mat(len(columns), 1, weights)
        sums = [entry for K in self.blocks(rows, columns) for entry in (K * vector).entries()]
        return sums if self.kernel.is_rational else list(map(midpoint, sums))

    def combination(self, rows: Sequence[int], weights: list[Any]) -> tuple[Indices, Any]:
        """The columns that `rows` use, and Σ weights_k x_rows[k] on them."""
        used = arrays.used_columns(self.X[list(rows)])
        return used, (fmpq_mat(1, len(rows), weights) * self.features(rows, used)).transpose()

    def features(self, rows: Sequence[int], columns: Indices) -> Any:
        return _exact_rows(self.X, rows, columns)
