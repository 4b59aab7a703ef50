"""Kernels beyond double precision, for the searches. The verifier has its own.

Doubles are fractions, so the linear, polynomial and precomputed kernels have exact values. RBF's
are rounded to FLINT's precision.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat

from svmopt.kernels import RBF, Kernel, Linear, Polynomial, Precomputed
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
    distinct, at = np.unique(values, return_inverse=True)
    converted = np.array([exact(value) for value in distinct.tolist()], dtype=object)
    return fmpq_mat(*values.shape, converted[at.ravel()].tolist())


class ExactKernel:
    def __init__(self, kernel: Kernel, X: Rows) -> None:
        self.kernel, self.X = kernel, X

    def block(self, rows: Sequence[int], columns: Sequence[int]) -> Any:
        return next(self.blocks(rows, columns, len(rows)))

    def blocks(
        self, rows: Sequence[int], columns: Sequence[int], height: int = TILE_ROWS
    ) -> Iterator[Any]:
        """K[rows, columns], a few rows at a time."""
        kernel, parts = self.kernel, [list(rows[part]) for part in tiles(len(rows), height)]
        if isinstance(kernel, Precomputed):
            yield from (exact_matrix(self.X[np.ix_(part, columns)]) for part in parts)
            return
        used = arrays.used_columns(self.X[list(columns)])
        right = self.features(columns, used).transpose()
        if isinstance(kernel, RBF):
            lengths = fmpq_mat([[1] * len(columns), self._squared_norms(columns)])
        for part in parts:
            products = self.features(part, used) * right
            if isinstance(kernel, RBF):
                both = fmpq_mat([[square, 1] for square in self._squared_norms(part)]) * lengths
                exponents = arb_mat(2 * products - both) * kernel.gamma
                yield arb_mat(
                    len(part), len(columns), list(map(arb.exp, exponents.entries()))
                ).mid()
            elif isinstance(kernel, Polynomial):
                gamma, coef0 = exact(kernel.gamma), exact(kernel.coef0)
                entries = [(gamma * entry + coef0) ** kernel.degree for entry in products.entries()]
                yield fmpq_mat(len(part), len(columns), entries)
            else:
                yield products

    def times(self, rows: Sequence[int], columns: Sequence[int], weights: list[Any]) -> list[Any]:
        """K[rows, columns] @ weights."""
        if not columns:
            return [fmpq(0)] * len(rows)
        if isinstance(self.kernel, Linear):
            used, w = self.combination(columns, weights)
            parts = (rows[part] for part in tiles(len(rows), 8 * TILE_ROWS))
            return [score for part in parts for score in (self.features(part, used) * w).entries()]
        vector = fmpq_mat(len(columns), 1, weights)
        sums = [entry for K in self.blocks(rows, columns) for entry in (K * vector).entries()]
        return list(map(midpoint, sums)) if isinstance(self.kernel, RBF) else sums

    def combination(self, rows: Sequence[int], weights: list[Any]) -> tuple[Indices, Any]:
        """The columns that `rows` use, and Σ weights_k x_rows[k] on them."""
        used = arrays.used_columns(self.X[list(rows)])
        return used, (fmpq_mat(1, len(rows), weights) * self.features(rows, used)).transpose()

    def features(self, rows: Sequence[int], columns: Indices) -> Any:
        return exact_matrix(arrays.dense(self.X[list(rows)][:, columns]))

    def _squared_norms(self, rows: Sequence[int]) -> list[Any]:
        X = arrays.dense(self.X[list(rows)])
        return [sum((exact(x) ** 2 for x in row[row != 0].tolist()), fmpq(0)) for row in X]
