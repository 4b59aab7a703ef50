"""The RBF kernel, with its two costs compiled: the exponential, and the product of the rows."""

from __future__ import annotations

import math
from typing import Any, Self

import numba
import numpy as np
from numba.extending import overload
from scipy import sparse

from svmopt.kernels.evaluator import Evaluator
from svmopt.kernels.integer_products import IS_QUICK, IntegerRows
from svmopt.kernels.rbf_evaluators import ByProducts, Side, by_products
from svmopt.kernels.sparse_products import PackedRows
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Indices, Rows
from svmopt.support.compiling import FAST_MATH, larger, same_bits, smaller, vectorised_in_place

LOG_2 = math.log(2)
VANISHED = 1e3  # an exponent past which the kernel is 0
SINGLE_LIMIT = 100.0  # past this usual γ‖x‖², single precision keeps too little of the exponent
PACKED_COST = 4  # of a multiplication in our sparse product, beside one in BLAS
INTEGERS_FROM = 64  # dense columns, from which the product is most of an entry's cost
PROBES, SPREAD = 128, 4  # rows on which their error is measured; and root mean squares allowed for

# Up to this share of non-zeros, our sparse product beats BLAS. Sparse rows cannot be centred, so
# their γ‖x‖² must also be small as it is.
MOSTLY_ZERO, UNCENTRED_LIMIT = 0.25, 10.0
SAMPLED = 2000  # dense rows, from which that share is judged


def in_compiled_code(gamma: float, X: Rows) -> Evaluator:
    """The fastest way to the RBF kernel on these rows."""
    sample = X if sparse.issparse(X) else X[:: len(X) // SAMPLED + 1]
    share = arrays.non_zeros(sample) / max(sample.shape[0] * len(arrays.used_columns(sample)), 1)
    if 0 < share < MOSTLY_ZERO and (share >= arrays.ONE_SIDE_DENSE or not sparse.issparse(X)):
        rows = arrays.compressed(X)
        rows = arrays.take_columns(rows, arrays.used_columns(rows))
        packed = SparseCompiledRBF(gamma, rows, dense_right=True)
        if packed.heights.max() <= UNCENTRED_LIMIT:
            return packed
    return by_products(gamma, X, _compiled)


def _compiled(gamma: float, X: Rows, dense_right: bool) -> CompiledRBF:
    packed = sparse.issparse(X) and dense_right
    return (SparseCompiledRBF if packed else CompiledRBF)(gamma, X, dense_right)


class CompiledRBF(ByProducts):
    """The same products, with a compiled exponential, in double or single precision."""

    def __init__(self, gamma: float, X: Rows, dense_right: bool) -> None:
        super().__init__(gamma, X, dense_right)
        if not sparse.issparse(X):
            self.cost = X.shape[1]
        elif isinstance(self, SparseCompiledRBF):
            self.cost = PACKED_COST * X.nnz / X.shape[0]

    @property
    def usual_height(self) -> float:
        """The root mean square, in which a few outliers count for about as much as they blur."""
        return math.sqrt(np.square(self.heights).mean())

    @property
    def single_error(self) -> float:
        return 2.0**-24 * (8 + 8 * self.usual_height)

    def in_single_precision(self) -> Self | None:
        if self.usual_height > SINGLE_LIMIT:
            return None
        single = self.rounded_to(np.float32)
        single.error = self.single_error
        return single

    def in_short_integers(self) -> Evaluator | None:
        wide = not sparse.issparse(self.X) and self.X.shape[1] >= INTEGERS_FROM
        return IntegerRBF(self) if IS_QUICK and wide and self.usual_height <= SINGLE_LIMIT else None

    def tile_into(
        self, left: Any, right: Any, result: Floats, lines: Indices, across: slice
    ) -> None:
        products = self.products(left, right)
        _exp_into(products, left.heights, right.heights, result, lines, across.start)

    def tile_times(self, left: Side, right: Side, weights: Floats) -> Floats:
        return self.exp_times(self.products(left, right), left.heights, right.heights, weights)

    def take_off(self, products: Floats, A: Floats, B: Floats) -> None:
        _take_off(products, self.gamma, A, np.ascontiguousarray(B.T))

    def exp(self, products: Floats, down: Floats, across: Floats) -> Floats:
        result = np.empty((len(down), len(across)), products.dtype)
        _exp_into(products, down, across, result, np.arange(len(down)), 0)
        return result

    def exp_times(self, products: Floats, down: Floats, across: Floats, weights: Floats) -> Floats:
        terms = products, down, across, weights.astype(self.dtype)
        return super().exp_times(*terms) if weights.ndim > 1 else exp_times(*terms)


class IntegerRBF(CompiledRBF):
    """Another evaluator's kernel in single precision, from products of short integers."""

    def __init__(self, exact: CompiledRBF) -> None:
        vars(self).update(vars(exact))
        self.integers = IntegerRows(self._z, *self.X.shape)
        self.heights = self.heights.astype(np.float32)
        probes = np.arange(0, len(self.X), len(self.X) // PROBES + 1)
        rough, true = (each.tile(each.left(probes), each.right(probes)) for each in (self, exact))
        self.error = exact.single_error + SPREAD * math.sqrt(np.square(rough - true).mean())

    def left(self, rows: Indices) -> Side:
        return Side(rows, self.heights[rows])

    def right(self, columns: Indices) -> Side:
        return Side(self.integers.strips(columns), self.heights[columns])

    def products(self, left: Side, right: Side) -> Floats:
        return self.integers.products(left.matrix, right.matrix)


class SparseCompiledRBF(CompiledRBF):
    """For sparse rows on few enough features that one side of a product can be dense."""

    def left(self, rows: Indices) -> Side:
        return Side(rows, self.heights[rows])

    def right(self, columns: Indices) -> Side:
        return Side(PackedRows(self.X, columns), self.heights[columns])

    def products(self, left: Side, right: Side) -> Floats:
        return right.matrix.products(self.X, left.matrix)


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
        x = larger(x, least)
        k = np.rint(x * real(1 / LOG_2))
        r, series = x - k * real(LOG_2), real(0)
        for coefficient in taylor:
            series = series * r + coefficient
        return series * same_bits(whole(same_bits(real(k + shifter), whole) << bits), real)

    return exp


@vectorised_in_place
def _exp_into(
    products: Floats, down: Floats, across: Floats, result: Floats, lines: Indices, start: int
) -> None:
    U: Any = np.uint64  # an unsigned index needs no test for counting from the end
    for i in range(len(down)):
        line = lines[i]
        for t in range(len(across)):
            result[line, U(start + t)] = _exp(products[i, t] - down[i] - across[t])


@vectorised_in_place
def _take_off(products: Floats, gamma: float, A: Floats, columns: Floats) -> None:
    for i in range(len(A)):
        row = products[i]
        for k in range(len(columns)):
            own, column = A[i, k], columns[k]
            for t in range(len(column)):
                row[t] -= smaller(gamma * (own - column[t]) ** 2, VANISHED)


def exp_times(products: Floats, down: Floats, across: Floats, weights: Floats) -> Floats:
    """`ByProducts.exp_times`, in one pass."""
    _exp_times(products, down, across, weights, sums := np.empty(len(down)))
    return sums


@vectorised_in_place
def _exp_times(
    products: Floats, down: Floats, across: Floats, weights: Floats, sums: Floats
) -> None:
    for i in range(len(sums)):
        total = weights.dtype.type(0)
        for t in range(len(weights)):
            total += _exp(products[i, t] - down[i] - across[t]) * weights[t]
        sums[i] = total
