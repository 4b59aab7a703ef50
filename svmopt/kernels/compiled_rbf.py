"""The RBF kernel, with its two costs compiled: the exponential, and the product of sparse rows."""

from __future__ import annotations

import copy
import math
from typing import Any, Self

import numba
import numpy as np
from numba.extending import overload
from scipy import sparse

from svmopt.kernels import RBF, Kernel
from svmopt.kernels.gram import Gram
from svmopt.kernels.sparse_products import Panels
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Indices, Rows
from svmopt.support.compiling import FAST_MATH, vectorised

LOG_2 = math.log(2)
TALLEST_IN_SINGLE = 100.0  # past this γ‖x‖², single precision keeps too little of the exponent

# Up to this share of non-zeros, our sparse product beats BLAS. Sparse rows cannot be centred, so
# they must also be near the origin as they are.
MOSTLY_ZERO, TALLEST_UNCENTRED = 0.25, 10.0


def fastest_gram(kernel: Kernel, X: Rows) -> Gram:
    """The same matrix as Gram(kernel, X), for work that repays the loading of compiled code."""
    if not isinstance(kernel, RBF):
        return Gram(kernel, X)
    share = arrays.non_zeros(X) / max(X.shape[0] * len(arrays.used_columns(X)), 1)
    if 0 < share < MOSTLY_ZERO and (share >= arrays.ONE_SIDE_DENSE or not sparse.issparse(X)):
        rows = arrays.compressed(X)
        if kernel.gamma * arrays.squared_norms(rows).max() <= TALLEST_UNCENTRED:
            return PanelRBF(Gram(kernel, rows, keep_sparse=True))
    gram = Gram(kernel, X)
    if gram.by_differences:
        return gram
    return PanelRBF(gram) if sparse.issparse(gram.X) and gram.dense_right else CompiledRBF(gram)


class CompiledRBF(Gram):
    """The same matrix as `gram`, on the same rows in memory."""

    def __init__(self, gram: Gram) -> None:
        self.__dict__.update(gram.__dict__)
        self.error = 0.0

    def in_single_precision(self) -> Self | None:
        """A copy that is twice as fast, and whose entries are good to about `error`."""
        heights = -arrays.dense(self.X[:, [-2]])
        if heights.max() > TALLEST_IN_SINGLE:
            return None
        single = copy.copy(self)
        single.X = self.X.astype(np.float32)
        single.error = 2.0**-24 * (8 + 8 * float(heights.mean()))
        return single

    def _exponents(self, left: Any, right: Any) -> Floats:
        return arrays.dense(left @ right)

    def _tile(self, left: Any, right: Any) -> Floats:
        values = self._exponents(left, right)
        _exp_in_place(values.ravel(order="K"))
        return values[:, : right.shape[1]]

    def _tile_times(self, left: Any, right: Any, weights: Floats) -> Floats:
        if weights.ndim > 1:
            return self._tile(left, right) @ weights.astype(self.X.dtype)
        return exp_times(self._exponents(left, right), weights.astype(self.X.dtype))


class PanelRBF(CompiledRBF):
    """For sparse rows on few enough features that one side of a product can be dense."""

    def _left(self, rows: Indices) -> Indices:
        return rows

    def _right(self, columns: Indices) -> Panels:
        assert isinstance(self.kernel, RBF)
        right = Panels(self.X, columns)
        right.values[:, :-2] *= self.kernel.gamma
        right.values[:, :-2] *= 2
        right.values[:, -2:] = right.values[:, [-1, -2]]
        return right

    def _exponents(self, left: Indices, right: Panels) -> Floats:
        return right.products(self.X, left)

    def row(self, index: int) -> Floats:
        return self.block(np.arange(self.X.shape[0]), np.array([index]))[:, 0]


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
def exp_times(exponents: Floats, weights: Floats) -> Floats:
    """exp(exponents) @ weights, in one pass."""
    sums = np.empty(len(exponents))
    for i in range(len(sums)):
        row, total = exponents[i], weights.dtype.type(0)
        for t in range(len(weights)):
            total += _exp(row[t]) * weights[t]
        sums[i] = total
    return sums
