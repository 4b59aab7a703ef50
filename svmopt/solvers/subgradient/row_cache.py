"""Kernel rows for the subgradient steps: computed when first needed, and kept while they fit."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from svmopt.kernels.gram import CACHE_BYTES
from svmopt.solvers.common.space import Function, Space
from svmopt.support.arrays import Floats, Indices

MANY_ROWS = 32  # this many that cannot all be kept are quicker as one product


class RowCache:
    def __init__(self, space: Space) -> None:
        self.space, self.y = space, space.y
        self.capacity = max(2, CACHE_BYTES // (8 * space.size))
        self._row = lru_cache(maxsize=self.capacity)(space.gram.row)

    def times(self, rows: Indices, amounts: Floats) -> Floats:
        """The scores of Σ amounts_k Φ_rows[k]."""
        space = self.space
        if len(rows) > MANY_ROWS and (space.features is not None or self.capacity < space.size):
            return space.times(space.everyone, rows, amounts)
        scores = np.zeros(space.size)
        for row, amount in zip(rows.tolist(), amounts.tolist(), strict=True):
            scores += amount * self._row(row)
        return scores

    def plus(self, u: Function, rows: Indices, amounts: Floats) -> Function:
        """u + Σ amounts_k Φ_rows[k], at the cost of those rows alone."""
        coef = u.coef.copy()
        coef[rows] += amounts
        return Function(coef, u.scores + self.times(rows, amounts))

    def largest_eigenvalue(self) -> float:
        """λ_max(K), by Lanczos steps."""
        from scipy.sparse.linalg import LinearOperator, eigsh

        space = self.space
        if space.size <= 200:
            return float(np.linalg.eigvalsh(space.gram.block(space.everyone, space.everyone))[-1])
        if not space.diagonal.any():
            return 0.0
        K = LinearOperator((space.size,) * 2, lambda v: self.times(space.everyone, v), dtype=float)
        start = np.random.default_rng(0).random(space.size)
        return float(eigsh(K, 1, v0=start, ncv=6, tol=1e-3, return_eigenvectors=False)[0])
