"""The RBF kernel's exponent as 2γ⟨a, b⟩ − γ‖a‖² − γ‖b‖², which takes matrix products alone.

It is off by roundoffs of the parts that cancel: see docs/evidence/error-analysis.md.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from svmopt.certificate.arithmetic import row_products
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Indices, Mask, Rows
from svmopt.support.threads import tiles

FAR = 60.0  # an exponent may be cut off here, well before the kernel would underflow in singles

# In the multiplications of a dense product: one of SciPy's sparse ones, and having both products.
SPARSE_COST, COST_OF_BOTH = 10, 24

# A dot product's worst error grows with its length, so in single precision it is taken in parts.
WIDEST = 256
MOST_DENSE = 2**18  # entries of a sparse X that are made dense at once, to measure its rows


class Side(NamedTuple):
    """One operand of a tile, with a matrix for each part of the columns."""

    matrices: list[Rows]
    heights: Floats
    rows: Indices


class Expansion:
    """*Full* columns are centred, and multiplied densely. *Thin* ones are multiplied sparsely.

    A row's height is γ‖a‖² once it is centred. `large` has the columns that X lacks. Rows are
    centred as they are needed, which spares a copy of X.
    """

    def __init__(
        self, gamma: float, X: Rows, large: Floats | None, transposed: Callable[[Rows], Rows]
    ) -> None:
        self.gamma, self._X, self._large, self._transposed = gamma, X, large, transposed
        counts, sums = _counts_and_sums(X)
        is_full = full_columns(counts / X.shape[0])
        self._full, self._thin = np.flatnonzero(is_full), np.flatnonzero(~is_full & (counts > 0))
        self._mean = sums[self._full] / X.shape[0]
        if sparse.issparse(X):
            self._by_kind = X[:, self._full], X[:, self._thin]
            height = MOST_DENSE // max(len(self._full), 1) + 1
            measured = list(map(self._measure, tiles(X.shape[0], height)))
        else:
            measured = arrays.in_blocks(self._measure, X)
        self.heights = gamma * np.concatenate([squares for squares, _ in measured])
        thin_terms = max(most for _, most in measured)
        self.terms = len(self._full) + thin_terms
        count = math.ceil(len(self._full) / WIDEST)
        self._cuts = tiles(len(self._full), math.ceil(len(self._full) / count) if count else 1)
        # The roundoffs that a product in parts may lose: within the longest, and in adding them up.
        lengths = [cut.stop - cut.start for cut in self._cuts] + [thin_terms] * (thin_terms > 0)
        self.depth = max(lengths, default=0) + max(len(lengths) - 1, 0)
        self.tallest = float(self.heights.max())
        self.has_large = large is not None
        # The roundoffs that the large columns add to an exponent that is not cut off.
        self.from_large = 0.0 if large is None else (large.shape[1] + 4) * FAR

    def left(self, rows: Indices, factor: float = 1.0, real: Any = np.float64) -> Side:
        """The centred rows times `factor`, rounded to `real`."""
        matrices, thin = self._scaled(rows, factor, real)
        if thin is not None:
            matrices.append(arrays.compressed(thin))
        return Side(matrices, self.heights[rows].astype(real, copy=False), rows)

    def right(self, rows: Indices, factor: float, real: Any = np.float64) -> Side:
        """As `left`, but transposed."""
        full, thin = self._scaled(rows, factor, real)
        matrices = [part.T for part in full]
        if thin is not None:
            matrices.append(self._transposed(thin) if sparse.issparse(thin) else thin.T.copy())
        return Side(matrices, self.heights[rows].astype(real, copy=False), rows)

    def kernel(self, left: Side, right: Side, *, cut_off: bool) -> Floats:
        """From sides whose product is 2γ⟨a, b⟩, in their own precision."""
        pairs = zip(left.matrices, right.matrices, strict=True)
        K = next(products := (arrays.dense(A @ B) for A, B in pairs))
        for part in products:
            K += part
        K -= left.heights[:, None]
        K -= right.heights
        if self._large is not None:
            K -= self.gamma * squared_distances(self._large[left.rows], self._large[right.rows])
        if cut_off:
            np.maximum(K, -FAR, out=K)
        return np.exp(K, out=K)

    def _parts(self, rows: Indices | slice) -> tuple[Floats, Rows | None]:
        """The rows' full columns, centred, and their thin ones."""
        if sparse.issparse(self._X):
            full, thin = self._by_kind
            return full[rows].toarray() - self._mean, thin[rows] if len(self._thin) else None
        block = self._X[rows]
        full = arrays.take_columns(block, self._full)
        spare = None if np.may_share_memory(full, self._X) else full
        thin = block.take(self._thin, axis=1) if len(self._thin) else None
        return np.subtract(full, self._mean, out=spare), thin

    def _measure(self, rows: slice) -> tuple[Floats, int]:
        """The rows' squared lengths, and the most non-zeros that one has in the thin columns."""
        full, thin = self._parts(rows)
        if thin is None:
            return row_products(full, full), 0
        return row_products(full, full) + row_products(thin, thin), int((thin != 0).sum(1).max())

    def _scaled(self, rows: Indices, factor: float, real: Any) -> tuple[list[Rows], Rows | None]:
        """The parts of the full columns, and the thin ones. Together they are never none."""
        full, thin = self._parts(rows)
        if factor != 1:
            full *= factor
            thin = None if thin is None else factor * thin
        if real is not np.float64:
            full, thin = full.astype(real), None if thin is None else thin.astype(real)
        if self._cuts:
            return [full] if real is np.float64 else [full[:, cut] for cut in self._cuts], thin
        return [full] if thin is None else [], thin


def full_columns(shares: Floats) -> Mask:
    """The columns to multiply densely, given each one's share of non-zeros. Any choice is valid."""
    costs = SPARSE_COST * shares
    all_dense, all_sparse = np.count_nonzero(shares), costs.sum()
    if (shares > 1 / 2).any():  # such a column may lie far from 0, and need centring
        all_sparse = math.inf
    if np.minimum(costs, 1).sum() + COST_OF_BOTH < min(all_dense, all_sparse):
        return costs > 1
    return (shares > 0) & (all_dense <= all_sparse)


def _counts_and_sums(X: Rows) -> tuple[Indices, Floats]:
    """Of each column's non-zeros."""
    if sparse.issparse(X):
        return np.bincount(X.indices, minlength=X.shape[1]), X.sum(axis=0)
    blocks = arrays.in_blocks(lambda part: ((X[part] != 0).sum(axis=0), X[part].sum(axis=0)), X)
    counts, sums = zip(*blocks, strict=True)
    return np.sum(counts, axis=0), np.sum(sums, axis=0)


def squared_distances(A: Floats, B: Floats) -> Floats:
    from scipy.spatial.distance import cdist

    return cdist(A, B, "sqeuclidean")
