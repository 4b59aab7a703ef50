"""Coordinates for a kernel's feature space, so that a norm can be written down."""

from __future__ import annotations

import numpy as np
from scipy import linalg

from svmopt.support.arrays import Floats, Indices


def semidefinite(K: Floats) -> Floats:
    """K, with any negative eigenvalue that rounding left in it set to zero."""
    values, vectors = np.linalg.eigh(K)
    negative = vectors[:, values < 0]
    K = K - (negative * values[values < 0]) @ negative.T
    return (K + K.T) / 2


def gram_factor(K: Floats, *, rounded: bool = False, tol: float = -1.0) -> tuple[Floats, Indices]:
    """L with L Lᵀ = K and as few columns as its rank, and the rows on which L is triangular.

    Pivoted Cholesky stops where the rest of K is rounding, or within a relative `tol`. A matrix
    from elsewhere (`rounded`) may be further from semidefinite than that method can bear, so it
    is repaired first.
    """
    K = semidefinite(K) if rounded else K
    lengths = np.sqrt(np.maximum(K.diagonal(), 0.0))
    if not lengths.any():
        return np.zeros((len(K), 1)), np.empty(0, dtype=np.intp)
    scale = np.where(lengths > 0, lengths, 1.0)
    factor, order, rank, _ = linalg.lapack.dpstrf(K / scale / scale[:, None], tol, lower=1)
    L = np.empty((len(K), rank))
    L[order - 1] = np.tril(factor[:, :rank])
    return L * lengths[:, None], (order[:rank] - 1).astype(np.intp)


def coefficients(L: Floats, pivots: Indices, w: Floats, like: Floats) -> Floats:
    """A solution of Lᵀcoef = w: a multiple of `like`, and a correction on the pivot rows."""
    if not len(pivots):
        return np.zeros(len(L))
    v = L.T @ like
    # A direction that has cancelled to almost nothing would need enormous coefficients.
    usable = np.linalg.norm(v) > 1e-6 * np.abs(like).sum() * np.abs(L).max()
    multiple = float(v @ w / (v @ v)) if usable else 0.0
    coef = multiple * like
    coef[pivots] += linalg.solve_triangular(
        L[pivots], w - multiple * v, trans="T", lower=True, check_finite=False
    )
    return coef
