"""Decision values of a model with few centres, in one pass over the rows as they lie.

Gram copies and prepares every row, which would cost such a model more than its kernel does.
"""

from __future__ import annotations

import numpy as np

from svmopt.kernels import Kernel
from svmopt.kernels.gram import TILE_COLUMNS, TILE_ROWS, WORTH_COMPILING
from svmopt.support.arrays import Floats, Rows
from svmopt.support.threads import for_each, tiles

MOST_ENTRIES = 2**20  # in the centres, once they are dense


def small_scores(kernel: Kernel, centers: Rows, weights: Floats, X: Rows) -> Floats | None:
    """K(X, centers) @ weights, or None if there are too many centres, or no shortcut for them."""
    count, size = X.shape[0], centers.shape[0]
    if not 0 < size <= TILE_COLUMNS or size * centers.shape[-1] > MOST_ENTRIES:
        return None
    sums = kernel.direct_sums(centers, weights, compiled=count * size > WORTH_COMPILING)
    if sums is None:
        return None
    scores = np.empty((count, *weights.shape[1:]))

    def fill(part: slice) -> None:
        scores[part] = sums(X[part])

    for_each(fill, tiles(count, TILE_ROWS * TILE_COLUMNS // size))
    return scores
