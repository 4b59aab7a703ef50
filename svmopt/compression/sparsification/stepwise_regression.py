"""Stepwise regression on a quadratic: which unknowns to bring in, and which to set to zero.

Near its minimum x, a quadratic with Hessian H rises by x_j²/(H⁻¹)_jj when x_j is forced to zero and
the rest are refitted. A new unknown with slope g_j lowers it by g_j²/S_jj, where S is the Schur
complement. Either way a choice is one step of Gaussian elimination, so one routine serves both.
"""

from __future__ import annotations

import numpy as np
from scipy import linalg

from svmopt.support.arrays import Floats, Indices

JITTER = 1e-10  # of the diagonal: it keeps H definite when vectors repeat or depend on each other


def factored(H: Floats) -> Floats:
    """The lower Cholesky factor. Raises LinAlgError if H is indefinite beyond rounding."""
    H = H.copy()
    H[np.diag_indices_from(H)] += JITTER * np.where(H.diagonal() > 0, H.diagonal(), 1.0)
    return linalg.cholesky(H.T, lower=True, overwrite_a=True, check_finite=False)


def solved(L: Floats, right: Floats) -> Floats:
    return linalg.cho_solve((L, True), right, check_finite=False)


def most_useful(H: Floats, slopes: Floats, old: int, count: int, prices: Floats) -> Indices:
    """Up to `count` of the unknowns from `old` on, each with the most gain for its price."""
    L = factored(H[:old, :old])
    across = linalg.solve_triangular(L, H[:old, old:], lower=True, check_finite=False)
    left = slopes[old:] - H[old:, :old] @ solved(L, slopes[:old])
    schur, noise = H[old:, old:] - across.T @ across, 100 * JITTER * H.diagonal()[old:]
    return old + _eliminate(schur, left, count, 1 / prices[old:], noise)[0]


def least_useful(H: Floats, x: Floats, count: int, prices: Floats) -> tuple[Indices, Floats]:
    """`count` unknowns, each the least loss for its price; and the best x without them.

    An unknown whose price is zero is never chosen.
    """
    inverse = np.tril(linalg.lapack.dpotri(factored(H), lower=1)[0])
    inverse += np.tril(inverse, -1).T
    free = prices == 0
    return _eliminate(inverse, x, count, -1 / np.where(free, 1, prices), np.where(free, np.inf, 0))


def _eliminate(
    M: Floats, v: Floats, count: int, weights: Floats, noise: Floats
) -> tuple[Indices, Floats]:
    """Pivoted Cholesky on M, taking the largest weight_j·v_j²/M_jj whose pivot is above `noise`."""
    v, diagonal, columns = v.copy(), M.diagonal().copy(), np.zeros((count, len(v)))
    chosen: list[int] = []
    for t in range(count):
        (open_,) = np.nonzero(diagonal > noise)
        if not len(open_):
            break
        j = open_[np.argmax(weights[open_] * v[open_] ** 2 / diagonal[open_])]
        root = np.sqrt(diagonal[j])
        columns[t] = (M[j] - columns[:t, j] @ columns[:t]) / root
        v -= v[j] / root * columns[t]
        diagonal -= columns[t] ** 2
        diagonal[j] = -np.inf
        chosen.append(j)
    return np.array(chosen, dtype=np.intp), v
