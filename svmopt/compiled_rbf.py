"""The RBF kernel, with its two costs compiled: the sparse product, and the exponential."""

from __future__ import annotations

import copy
import math
from typing import Any

import numba
import numpy as np
from numba.extending import overload
from scipy import sparse

from svmopt.arrays import Floats, Indices, Rows, dense
from svmopt.compiling import FAST_MATH, vectorised
from svmopt.gram import Gram
from svmopt.kernels import RBF

LOG_2 = math.log(2)
TALLEST_IN_SINGLE = 100.0  # past this γ‖x‖², single precision keeps too little of the exponent


def fastest(gram: Gram) -> Gram:
    plain = not isinstance(gram.kernel, RBF) or gram.by_differences
    return gram if plain else CompiledRBF(gram)


class CompiledRBF(Gram):
    """The same matrix as `gram`, on the same rows in memory."""

    def __init__(self, gram: Gram) -> None:
        self.__dict__.update(gram.__dict__)
        self._padded = _padded(self.X) if sparse.issparse(self.X) and self.dense_right else None
        self.error = 0.0

    def in_single_precision(self) -> CompiledRBF | None:
        """A copy that is twice as fast, and whose entries are good to about `error`."""
        heights = -dense(self.X[:, [-2]])
        if heights.max() > TALLEST_IN_SINGLE:
            return None
        single = copy.copy(self)
        single.X, single.error = (
            self.X.astype(np.float32),
            2.0**-24 * (8 + 8 * float(heights.mean())),
        )
        if self._padded is not None:
            single._padded = self._padded[0].astype(np.float32), *self._padded[1:]
        return single

    def _left(self, rows: Indices) -> Any:
        return self.X[rows] if self._padded is None else rows

    def _exponents(self, left: Any, right: Any) -> Floats:
        if self._padded is None:
            products = left @ right
            return products.toarray() if sparse.issparse(products) else products
        products = np.empty((len(left), right.shape[1]), dtype=right.dtype)
        _sparse_products(self._padded, left, right, products)
        return products

    def _tile(self, left: Any, right: Any) -> Floats:
        values = self._exponents(left, right)
        _exp_in_place(values.ravel(order="K"))
        return values

    def _tile_times(self, left: Any, right: Any, weights: Floats) -> Floats:
        return _exp_times(self._exponents(left, right), weights.astype(self.X.dtype))


def _padded(X: Rows) -> tuple[Floats, Indices, Indices]:
    """The parts of a CSR matrix, with zeros added to make each row's length a multiple of four."""
    lengths = np.diff(X.indptr)
    starts = np.append(0, np.cumsum(-(-lengths // 4) * 4)).astype(np.intp)
    at = np.arange(X.nnz) + np.repeat(starts[:-1] - X.indptr[:-1], lengths)
    data, columns = np.zeros(starts[-1]), np.zeros(starts[-1], dtype=np.intp)
    data[at], columns[at] = X.data, X.indices
    return data, columns, starts


def _exp(x: Any) -> Any:
    return np.exp(x)


@overload(_exp, jit_options={"fastmath": FAST_MATH})  # type: ignore[untyped-decorator]
def _compiled_exp(x: Any) -> Any:
    """exp(x) = 2^k·exp(r) with |r| ≤ ½ ln 2. The compiler cannot vectorise a call to libm's."""
    kinds: Any = (np.float32, np.int32, 6) if x == numba.float32 else (np.float64, np.int64, 12)
    real, whole, degree = kinds
    taylor = tuple(real(1 / math.factorial(power)) for power in range(degree, -1, -1))
    bits, bias = np.finfo(real).nmant, np.finfo(real).maxexp - 1
    shifter = real(2**bits + bias)  # k + shifter holds the exponent of 2^k in its lowest bits
    least = real(-bias * LOG_2 / 2)  # products with anything less could be subnormal, and slow

    def exp(x: Any) -> Any:
        x = max(x, least)
        k = np.rint(x * real(1 / LOG_2))
        r, series = x - k * real(LOG_2), real(0)
        for coefficient in taylor:
            series = series * r + coefficient
        return series * whole(real(k + shifter).view(whole) << bits).view(real)

    return exp


@vectorised
def _exp_in_place(values: Floats) -> None:
    for t in range(len(values)):
        values[t] = _exp(values[t])


@vectorised
def _exp_times(exponents: Floats, weights: Floats) -> Floats:
    """exp(exponents) @ weights, in one pass."""
    sums = np.empty(len(exponents))
    for i in range(len(sums)):
        row, total = exponents[i], weights.dtype.type(0)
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
