"""Σ_j weight_j K(x_i, x_j) from the raw rows, tile by tile, with an allowance for rounding.

The allowance is a small multiple of the roundoff times the sum of the terms' magnitudes. That is
an estimate, not the worst case, which grows with the number of terms and would forbid ordinary
problems. The tests hold it against arithmetic of 200 bits.
"""

from __future__ import annotations

import math

import numpy as np
from scipy import sparse

from svmopt.kernels import RBF, Kernel, Polynomial, Precomputed
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Rows
from svmopt.support.threads import for_each, tiles

ROUNDOFF = 2.0**-53
UNDERFLOW = 1e-300  # the most that a sum of products can lose where they fall below the doubles
TILE_ROWS, TILE_COLUMNS = 256, 512

# Roundoffs allowed for one entry and its share of the sum, which BLAS adds up in sequence and
# NumPy pairwise.
IN_SEQUENCE, PAIRWISE = 64, 8

# Equal terms, as in one-hot data, all round the same way: added in sequence, by up to this many
# roundoffs of the sum each. BLAS starts a new sum after a run of a few hundred.
PER_EQUAL_TERM, BLAS_RUN = 3 / 8, 256

# Past this value of gamma·‖x‖², distances by ‖x‖² − 2⟨x, x'⟩ + ‖x'‖² are not to be trusted.
CANCELLATION_LIMIT = 1e4


def lengths(kernel: Kernel, X: Rows) -> Floats:
    """‖Φ(x)‖ for each row, under any kernel but the linear one."""
    if isinstance(kernel, Precomputed):
        return np.sqrt(np.abs(X.diagonal()))
    if isinstance(kernel, Polynomial):  # gamma, or a long row, magnifies what underflow loses
        base = kernel.gamma * (_squares(X) + UNDERFLOW) + kernel.coef0 + UNDERFLOW
        return base ** (kernel.degree / 2)
    return np.ones(X.shape[0])


def kernel_sums(
    kernel: Kernel, X: Rows, weights: Floats, resolution: float
) -> tuple[Floats, Floats]:
    """K @ weights, and how far each entry may be off. `weights` has one column a function.

    A slower and more accurate method takes over where the allowance could pass `resolution`.
    """
    if isinstance(kernel, RBF) and abs(shift := math.frexp(kernel.gamma)[1] // 2) > 256:
        # The same kernel exactly, in units in which no distance that matters leaves the doubles.
        kernel, X = RBF(math.ldexp(kernel.gamma, -2 * shift)), X * 2.0**shift
    entries = _Entries(kernel, X, np.abs(weights), resolution)
    support = np.flatnonzero(weights.any(axis=1))
    parts = [support[part] for part in tiles(len(support), TILE_COLUMNS)]
    rights = [(entries.operand(part, right=True), part) for part in parts]
    sums, errors = np.zeros(weights.shape), np.zeros(weights.shape)

    def fill(rows: slice) -> None:
        left = entries.operand(np.arange(rows.start, rows.stop), right=False)
        lost = np.zeros_like(sums[rows])
        for right, columns in rights:
            term, error = entries.sums(left, right, rows, columns, weights[columns])
            errors[rows] += error
            corrected = term - lost  # Kahan's sum: many tiles round no worse than one
            total = sums[rows] + corrected
            lost, sums[rows] = (total - sums[rows]) - corrected, total

    for_each(fill, tiles(X.shape[0], TILE_ROWS))
    return sums, ROUNDOFF * errors


class _Entries:
    """Tiles of the kernel matrix, and the roundoffs that each entry may carry."""

    def __init__(self, kernel: Kernel, X: Rows, magnitudes: Floats, resolution: float) -> None:
        self.kernel, self.lengths = kernel, lengths(kernel, X)
        if not isinstance(kernel, Precomputed):
            X = arrays.take_columns(X, arrays.used_columns(X))
            self.dense_right = arrays.density(X) >= arrays.ONE_SIDE_DENSE
            X = arrays.dense(X) if arrays.density(X) >= arrays.BOTH_SIDES_DENSE else X
        self._choose_arithmetic(X, magnitudes, resolution)
        if (self.careful or self.by_differences) and sparse.issparse(X) and self.dense_right:
            self._choose_arithmetic(X.toarray(), magnitudes, resolution)  # which can be centred

    def _choose_arithmetic(self, X: Rows, magnitudes: Floats, resolution: float) -> None:
        kernel = self.kernel
        terms = np.diff(X.indptr).max() if sparse.issparse(X) else X.shape[1]
        self.per_product = 2 + math.sqrt(terms) / 2
        self.X, tallest = X, 0.0
        if isinstance(kernel, RBF):
            if not sparse.issparse(X):
                self.X = X - X.mean(axis=0)
            self.heights = kernel.gamma * _squares(self.X)
            tallest = self.heights.max()
        reach = self.lengths.max() * (self.lengths @ magnitudes).max()
        quick_error = ROUNDOFF * (IN_SEQUENCE + 4 * self.per_product * tallest) * reach
        self.careful = quick_error > resolution
        self.by_differences = isinstance(kernel, RBF) and (
            tallest > CANCELLATION_LIMIT or (self.careful and not sparse.issparse(X))
        )
        if self.by_differences:
            self.X = X
        by_blas = not (self.by_differences or sparse.issparse(X))
        self.per_product += PER_EQUAL_TERM * (min(terms, BLAS_RUN) if by_blas else terms)

    def operand(self, rows: np.ndarray, *, right: bool) -> Rows:
        if isinstance(self.kernel, Precomputed):
            return rows
        block = self.X[rows]
        if not right or self.by_differences:
            return block
        block = 2 * self.kernel.gamma * block.T if isinstance(self.kernel, RBF) else block.T
        if not sparse.issparse(block):
            return block
        return block.toarray(order="C") if self.dense_right else block.tocsr()

    def sums(
        self, left: Rows, right: Rows, rows: slice, columns: np.ndarray, weights: Floats
    ) -> tuple[Floats, Floats]:
        """K[rows, columns] @ weights, and its allowance in roundoffs."""
        kernel, sizes = self.kernel, np.abs(weights)
        per_sum = PAIRWISE if self.careful else IN_SEQUENCE
        if isinstance(kernel, Precomputed):
            K = self.X[rows, right]
            error = per_sum * (np.abs(K) @ sizes)
        elif isinstance(kernel, Polynomial):
            base = kernel.gamma * arrays.dense(left @ right) + kernel.coef0
            K = base.copy()
            for _ in range(kernel.degree - 1):
                K *= base
            per_entry = per_sum + kernel.degree * (self.per_product + 1)
            error = per_entry * np.outer(self.lengths[rows], self.lengths[columns] @ sizes)
        elif self.by_differences:
            assert isinstance(kernel, RBF)
            exponent = np.minimum(kernel.gamma * _distances(left, right), 800.0)
            K = np.exp(-exponent)
            error = (K * (per_sum + self.per_product * exponent)) @ sizes
        else:
            K = arrays.dense(left @ right)
            K -= self.heights[rows, None]
            K -= self.heights[columns]
            np.exp(K, out=K)
            # The exponent is off by a few roundoffs of γ‖x‖² + γ‖x'‖², the parts that cancelled.
            plain, tall = np.hsplit(K @ np.hstack([sizes, self.heights[columns, None] * sizes]), 2)
            cancelled = self.heights[rows, None] * plain + tall
            error = per_sum * plain + 2 * self.per_product * cancelled
        if not self.careful:
            return K @ weights, error
        K = np.ascontiguousarray(K)  # NumPy sums pairwise only along contiguous memory
        return np.column_stack([(K * column).sum(axis=1) for column in weights.T]), error


def _squares(X: Rows) -> Floats:
    return np.asarray((X * X).sum(axis=1)).ravel() if sparse.issparse(X) else np.vecdot(X, X)


def _distances(A: Rows, B: Rows) -> Floats:
    """‖a − b‖² from the differences themselves."""
    from scipy.spatial.distance import cdist

    if not sparse.issparse(A):
        return cdist(A, B, "sqeuclidean")
    copies = np.zeros(B.shape[0], dtype=int)
    return np.array([_squares(B - A[copies + i]) for i in range(A.shape[0])])
