"""Σ_j weight_j K(x_i, x_j) from the raw rows, tile by tile, with each sum's worst error."""

from __future__ import annotations

import numpy as np

from svmopt.certificate.arithmetic import ROUNDOFF, SLACK, UNDERFLOW, product
from svmopt.certificate.kernel_entries import entries_of
from svmopt.kernels import Kernel
from svmopt.support.arrays import Floats, Rows
from svmopt.support.threads import for_each, tiles

TILE_ROWS, TILE_COLUMNS = 256, 512


def kernel_sums(
    kernel: Kernel, X: Rows, weights: Floats, *, careful: bool
) -> tuple[Floats, Floats]:
    """K @ weights, and how far each entry may be off. `weights` has one column a function.

    Each weight may itself be off by a roundoff. `careful` takes a few times as long, for errors
    that do not grow with the number of terms.
    """
    entries, sizes = entries_of(kernel, X, careful=careful), np.abs(weights)
    support = np.flatnonzero(weights.any(axis=1))
    parts = [support[part] for part in tiles(len(support), TILE_COLUMNS)]
    rights = [(entries.right(part), weights[part], sizes[part]) for part in parts]
    sums, roundoffs = np.zeros(weights.shape), np.zeros(weights.shape)

    def fill(rows: slice) -> None:
        left = entries.left(rows)
        for right, own_weights, own_sizes in rights:
            tile = entries.tile(left, right, own_sizes)
            if careful:
                term, tail, errors, _ = product(tile.values, own_weights, careful=True)
                lost = (np.abs(tail) + errors) / ROUNDOFF
            else:
                term, lost = tile.values @ own_weights, len(own_weights) * tile.reach
            sums[rows] += term
            # The entries, the weights, the dot products, and this last addition.
            roundoffs[rows] += tile.roundoffs + tile.reach + lost + np.abs(sums[rows])

    for_each(fill, tiles(X.shape[0], TILE_ROWS))
    return sums, SLACK * ROUNDOFF * roundoffs + UNDERFLOW * (1 + sizes.sum(axis=0))
