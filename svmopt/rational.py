"""Doubles are fractions, so the linear, polynomial and precomputed kernels have exact values."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat
from scipy import sparse

from svmopt import arrays
from svmopt.arrays import Floats, Rows
from svmopt.kernels import Kernel, Linear, Polynomial, Precomputed


def exact(value: float | Fraction) -> Any:
    return fmpq(*value.as_integer_ratio())


def to_fraction(value: Any) -> Fraction:
    value = fmpq(value)
    return Fraction(int(value.p), int(value.q))


def exact_matrix(values: Floats) -> Any:
    distinct, at = np.unique(values, return_inverse=True)
    converted = [exact(value) for value in distinct.tolist()]
    return fmpq_mat(*values.shape, [converted[k] for k in at.ravel().tolist()])


class ExactKernel:
    def __init__(self, kernel: Kernel, X: Rows) -> None:
        self.kernel, self.X = kernel, X

    def block(self, rows: Sequence[int], columns: Sequence[int]) -> Any:
        kernel = self.kernel
        if isinstance(kernel, Precomputed):
            return exact_matrix(self.X[np.ix_(rows, columns)])
        right = self.X[list(columns)]
        used = arrays.used_columns(right)
        left, right = (arrays.dense(part[:, used]) for part in (self.X[list(rows)], right))
        products = exact_matrix(left) * exact_matrix(right.T)
        if isinstance(kernel, Linear):
            return products
        assert isinstance(kernel, Polynomial)
        gamma, coef0 = exact(kernel.gamma), exact(kernel.coef0)
        entries = [(gamma * product + coef0) ** kernel.degree for product in products.entries()]
        return fmpq_mat(len(rows), len(columns), entries)

    def times(self, rows: Sequence[int], columns: Sequence[int], weights: list[Any]) -> list[Any]:
        """K[rows, columns] @ weights."""
        if not isinstance(self.kernel, Linear):
            return (self.block(rows, columns) * fmpq_mat(len(columns), 1, weights)).entries()
        return self.scores(rows, self.combination(columns, weights))

    def combination(self, rows: Sequence[int], weights: list[Any]) -> dict[int, Any]:
        """Σ weights_k x_rows[k], by column."""
        w: dict[int, Any] = {}
        for weight, entries in zip(weights, self._entries(rows), strict=True):
            for column, value in entries:
                w[column] = w.get(column, 0) + weight * value
        return w

    def scores(self, rows: Sequence[int], w: dict[int, Any]) -> list[Any]:
        """⟨w, x_i⟩ for each of `rows`."""
        return [
            sum((w[column] * value for column, value in entries if column in w), fmpq(0))
            for entries in self._entries(rows)
        ]

    def _entries(self, rows: Sequence[int]) -> list[list[tuple[int, Any]]]:
        X = sparse.csr_array(self.X[list(rows)])
        pairs = list(zip(X.indices.tolist(), map(exact, X.data.tolist()), strict=True))
        return [pairs[start:end] for start, end in zip(X.indptr[:-1], X.indptr[1:], strict=True)]
