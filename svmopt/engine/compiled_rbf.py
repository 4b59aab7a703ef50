"""The RBF kernel, with its two costs compiled: the sparse product, and the exponential."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from scipy import sparse

from svmopt.arrays import Floats, Indices, Rows
from svmopt.engine.compiling import vectorised
from svmopt.gram import Gram
from svmopt.kernels import RBF

LOG_2 = math.log(2)
LEAST_EXPONENT = -700.0  # below this, 2^k would leave the normal doubles
TAYLOR = tuple(1 / math.factorial(power) for power in range(12, -1, -1))

# k + SHIFTER holds the biased exponent of 2^k in its lowest bits.
SHIFTER = 2.0**52 + 1023


def fastest(gram: Gram) -> Gram:
    plain = not isinstance(gram.kernel, RBF) or gram.by_differences
    return gram if plain else CompiledRBF(gram)


class CompiledRBF(Gram):
    """The same matrix as `gram`, on the same rows in memory."""

    def __init__(self, gram: Gram) -> None:
        self.__dict__.update(gram.__dict__)
        self._padded = _padded(self.X) if sparse.issparse(self.X) and self.dense_right else None

    def _left(self, rows: Indices) -> Any:
        return self.X[rows] if self._padded is None else rows

    def _exponents(self, left: Any, right: Any) -> Floats:
        if self._padded is None:
            products = left @ right
            return products.toarray() if sparse.issparse(products) else products
        products = np.empty((len(left), right.shape[1]))
        _sparse_products(self._padded, left, right, products)
        return products

    def _tile(self, left: Any, right: Any) -> Floats:
        values = self._exponents(left, right)
        _exp_in_place(values.ravel(order="K"))
        return values

    def _tile_times(self, left: Any, right: Any, weights: Floats) -> Floats:
        return _exp_times(self._exponents(left, right), weights)


def _padded(X: Rows) -> tuple[Floats, Indices, Indices]:
    """The parts of a CSR matrix, with zeros added to make each row's length a multiple of four."""
    lengths = np.diff(X.indptr)
    starts = np.append(0, np.cumsum(-(-lengths // 4) * 4)).astype(np.intp)
    at = np.arange(X.nnz) + np.repeat(starts[:-1] - X.indptr[:-1], lengths)
    data, columns = np.zeros(starts[-1]), np.zeros(starts[-1], dtype=np.intp)
    data[at], columns[at] = X.data, X.indices
    return data, columns, starts


@vectorised
def _exp(x: float) -> float:
    """exp(x) = 2^k·exp(r) with |r| ≤ ½ ln 2. The compiler cannot vectorise a call to libm's."""
    x = max(x, LEAST_EXPONENT)
    k = np.rint(x * (1 / LOG_2))
    r, series = x - k * LOG_2, 0.0
    for coefficient in TAYLOR:
        series = series * r + coefficient
    return series * np.int64(np.float64(k + SHIFTER).view(np.int64) << 52).view(np.float64)


@vectorised
def _exp_in_place(values: Floats) -> None:
    for t in range(len(values)):
        values[t] = _exp(values[t])


@vectorised
def _exp_times(exponents: Floats, weights: Floats) -> Floats:
    """exp(exponents) @ weights, in one pass."""
    sums = np.empty(len(exponents))
    for i in range(len(sums)):
        row, total = exponents[i], 0.0
        for t in range(len(weights)):
            total += _exp(row[t]) * weights[t]
        sums[i] = total
    return sums


@vectorised
def _sparse_products(
    X: tuple[Floats, Indices, Indices], rows: Indices, right: Floats, products: Floats
) -> None:
    """products = X[rows] @ right, four non-zeros to a pass over the result."""
    data, columns, starts = X
    for i in range(len(rows)):
        out = products[i]
        out[:] = 0.0
        for k in range(starts[rows[i]], starts[rows[i] + 1], 4):
            a, b, c, d = data[k], data[k + 1], data[k + 2], data[k + 3]
            A, B = right[columns[k]], right[columns[k + 1]]
            C, D = right[columns[k + 2]], right[columns[k + 3]]
            for t in range(len(out)):
                out[t] += a * A[t] + b * B[t] + c * C[t] + d * D[t]
