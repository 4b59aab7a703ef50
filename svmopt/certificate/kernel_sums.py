"""Σ_j weight_j K(x_i, x_j) from the raw rows, tile by tile, with each sum's worst error."""

from __future__ import annotations

import numpy as np

from svmopt.certificate.arithmetic import ROUNDOFF, SLACK, UNDERFLOW, product
from svmopt.certificate.kernel_entries import Tile, entries_of
from svmopt.kernels import Kernel
from svmopt.support.arrays import Floats, Rows
from svmopt.support.threads import for_each, tiles

TILE_ROWS, TILE_COLUMNS = 256, 512  # the second is a multiple of the first

# Among the rows that have a weight, K is symmetric, so half of that block will do.
MIRROR_FROM, MOST_MIRRORED, LANES = 2048, 4, 16  # such rows; columns of weights; shares of the work


def kernel_sums(
    kernel: Kernel, X: Rows, weights: Floats, *, careful: bool
) -> tuple[Floats, Floats]:
    """K @ weights, and how far each entry may be off. `weights` has one column a function.

    Each weight may itself be off by a roundoff. `careful` takes a few times as long, for errors
    that do not grow with the number of terms.
    """
    used = np.count_nonzero(weights, axis=1) > 0
    count, order = int(used.sum()), np.arange(len(used))
    pays = count > max(MIRROR_FROM, len(used) / 4)  # for the copy of X
    if mirror := pays and not careful and weights.shape[1] <= MOST_MIRRORED and kernel.is_radial:
        order = np.argsort(~used, kind="stable")  # the symmetric block comes first
        X, weights, used = X[order], weights[order], used[order]
    entries, sizes = entries_of(kernel, X, careful=careful), np.abs(weights)
    mirrored, support = entries.mirrored if mirror else None, np.flatnonzero(used)
    parts = [support[part] for part in tiles(count, TILE_COLUMNS)]
    rights = [(entries.right(part), part, weights[part], sizes[part]) for part in parts]
    whole = _Sums(weights.shape)
    # Each lane has sums of its own, so that the order of adding does not depend on the threads.
    lanes = [_Sums((count, weights.shape[1])) for _ in range(LANES if mirrored else 0)]

    def fill(rows: slice, lane: _Sums | None = None) -> None:
        left = entries.left(rows)
        for right, columns, own_weights, own_sizes in rights:
            if lane and columns[-1] < rows.start:
                continue  # this tile comes as the mirror image of others
            tile = entries.tile(left, right, own_sizes)
            whole.add(rows, tile, own_weights, careful)
            if lane and mirrored and columns[0] >= rows.stop:
                image = mirrored(tile, left, right, sizes[rows])
                lane.add(slice(columns[0], columns[-1] + 1), image, weights[rows], careful)

    def fill_lane(k: int) -> None:
        for rows in tiles(count, TILE_ROWS)[k::LANES]:
            fill(rows, lanes[k])

    for_each(fill_lane, list(range(len(lanes))))
    first = count if lanes else 0
    rest = tiles(len(used) - first, TILE_ROWS)
    for_each(fill, [slice(first + part.start, first + part.stop) for part in rest])
    for lane in lanes:
        whole.add_terms(slice(count), lane.values, lane.roundoffs)
    errors = SLACK * ROUNDOFF * whole.roundoffs + UNDERFLOW * (1 + sizes.sum(axis=0))
    back = np.argsort(order) if mirror else slice(None)
    return whole.values[back], errors[back]


class _Sums:
    """Running totals, and how many roundoffs each may have lost."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.values, self.roundoffs = np.zeros(shape), np.zeros(shape)

    def add(self, rows: slice, tile: Tile, weights: Floats, careful: bool) -> None:
        if careful:
            terms, tail, errors, _ = product(tile.values, weights, careful=True)
            lost = (np.abs(tail) + errors) / ROUNDOFF
        else:
            terms, lost = tile.values @ weights, len(weights) * tile.reach
        # The errors of the entries, of the weights, and of the dot products.
        self.add_terms(rows, terms, tile.roundoffs + tile.reach + lost)

    def add_terms(self, rows: slice, terms: Floats, roundoffs: Floats) -> None:
        self.values[rows] += terms
        self.roundoffs[rows] += roundoffs + np.abs(self.values[rows])
