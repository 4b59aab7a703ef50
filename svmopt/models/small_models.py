"""Decision values of a model with few centres, in one pass over the rows as they lie.

Gram copies and prepares every row, which would cost such a model more than its kernel does.
"""

from __future__ import annotations

import numpy as np

from svmopt.kernels import RBF, Kernel, Polynomial
from svmopt.kernels.gram import TILE_COLUMNS, TILE_ROWS, WORTH_COMPILING, from_products
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Rows
from svmopt.support.threads import for_each, tiles

MOST_ENTRIES = 2**20  # in the centres, once they are dense

# Rows are not centred here, so ‖x‖² − 2⟨x, c⟩ + ‖c‖² cancels. Only γ‖c‖² needs a limit: a much
# taller row is so far from c that the kernel is zero.
TALLEST = 100.0
LEAST_GAMMA = 1e-300  # below it, ‖x‖² can overflow for a row that is near a centre


@np.errstate(over="ignore")
def is_small(kernel: Kernel, centers: Rows) -> bool:
    if not isinstance(kernel, RBF | Polynomial):
        return False
    size, width = centers.shape
    if not 0 < size <= TILE_COLUMNS or size * width > MOST_ENTRIES:
        return False
    if isinstance(kernel, Polynomial):
        return True
    tallest = kernel.gamma * float(arrays.squared_norms(centers).max())
    return tallest <= TALLEST and kernel.gamma >= LEAST_GAMMA


def small_scores(kernel: Kernel, centers: Rows, weights: Floats, X: Rows) -> Floats:
    """K(X, centers) @ weights, where `is_small` holds."""
    right = np.ascontiguousarray(arrays.dense(centers).T)
    count, size = X.shape[0], centers.shape[0]
    scores = np.empty((count, *weights.shape[1:]))
    exp_times = _exp_times
    if isinstance(kernel, RBF):
        right, heights = kernel.gamma * right * 2, kernel.gamma * arrays.squared_norms(centers)
        if count * size > WORTH_COMPILING and weights.ndim == 1:
            from svmopt.kernels.compiled_rbf import exp_times

    def fill(part: slice) -> None:
        rows = X[part]
        if not isinstance(kernel, RBF):
            scores[part] = from_products(kernel, rows @ right) @ weights
            return
        with np.errstate(over="ignore", invalid="ignore"):
            exponents, own = rows @ right, kernel.gamma * arrays.squared_norms(rows)
            exponents -= heights
            exponents -= own[:, None]
        exponents[np.isinf(own)] = -1e3  # or ∞ − ∞ would give NaN where the kernel is zero
        scores[part] = exp_times(exponents, weights)

    for_each(fill, tiles(count, TILE_ROWS * TILE_COLUMNS // size))
    return scores


def _exp_times(exponents: Floats, weights: Floats) -> Floats:
    return np.exp(exponents, out=exponents) @ weights
