"""Σ_j weight_j K(x_i, x_j) from the raw rows, tile by tile, with each sum's worst error."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from svmopt.certificate.arithmetic import ROUNDOFF, SLACK, UNDERFLOW, product, times
from svmopt.certificate.kernel_entries import Entries, Tile, entries_of
from svmopt.certificate.single_precision import InSingles, suits
from svmopt.kernels import Kernel
from svmopt.support.arrays import Floats, Indices, Mask, Rows
from svmopt.support.threads import even_tiles, for_each, mapped, tiles

TILE_ROWS, TILE_COLUMNS = 384, 384  # the second is a multiple of the first

# Among the rows that have a weight, K is symmetric, so half of that block will do.
MIRROR_FROM, MOST_MIRRORED, LANES = 1024, 4, 16  # such rows; columns of weights; shares of the work

SCREEN_FROM = 2**19  # entries outside that block, from which single precision is tried first
PROBE = 16  # one row in so many shows whether that pays


def kernel_sums(
    kernel: Kernel,
    X: Rows,
    weights: Floats,
    *,
    careful: bool,
    rounded: bool = True,
    in_doubt: Callable[[Floats, Floats], Mask] | None = None,
) -> tuple[Floats, Floats]:
    """K @ weights, and how far each entry may be off. `weights` has one column a function.

    If `rounded`, each weight may be off by a roundoff. `careful` takes a few times as long, for
    errors that do not grow with the number of terms.

    With `in_doubt`, a row without a weight may be left in single precision, and its errors say
    so. That function takes the sums (NaN where they are not yet known) and the errors, and picks
    the rows that need doubles. The errors hold whatever it picks.
    """
    entries, used = entries_of(kernel, X, careful=careful), (weights != 0).any(axis=1)
    support, others = np.flatnonzero(used), np.flatnonzero(~used)
    doubles = _InDoubles(entries, support, weights[support], careful, rounded)
    expansion = entries.expansion
    mirror = entries.mirrored and len(support) > MIRROR_FROM and weights.shape[1] <= MOST_MIRRORED
    screen = expansion and len(others) * len(support) >= SCREEN_FROM and suits(expansion)
    if not (mirror or (in_doubt and screen)):
        return doubles.on(np.arange(len(used)))

    results = np.full((2, *weights.shape), np.nan)
    results[:, support] = doubles.on_the_support() if mirror else doubles.on(support)
    if not (in_doubt and expansion and screen):
        results[:, others] = doubles.on(others)
        return results[0], results[1]

    singles = InSingles(expansion, support, weights[support])
    probe, rest = others[::PROBE], np.delete(others, slice(None, None, PROBE))
    results[:, probe] = singles.on(probe)
    if 2 * np.count_nonzero(in_doubt(*results)[probe]) <= len(probe):
        results[:, rest] = singles.on(rest)
    rough = ~used
    while (again := rough & (in_doubt(*results) | ~np.isfinite(results).all(axis=(0, 2)))).any():
        results[:, again] = doubles.on(np.flatnonzero(again))
        rough &= ~again
    return results[0], results[1]


class _InDoubles:
    """Sums over the rows in `support`, which have these weights."""

    def __init__(
        self, entries: Entries, support: Indices, weights: Floats, careful: bool, rounded: bool
    ) -> None:
        self.entries, self.support, self.manner = entries, support, (careful, rounded)
        self.weights, self.sizes = weights, np.abs(weights)
        parts = tiles(len(support), TILE_COLUMNS)
        self.rights = mapped(lambda at: (at, entries.right(support[at])), parts, len(parts) > 2)

    def on(self, rows: Indices) -> tuple[Floats, Floats]:
        sums = _Sums(len(rows), self.weights.shape[1], *self.manner)

        def fill(part: slice) -> None:
            left = self.entries.left(rows[part])
            for at, right in self.rights:
                sums.add(part, self.entries.tile(left, right, self.sizes[at]), self.weights[at])

        for_each(fill, even_tiles(len(rows), TILE_ROWS))
        return self._with_errors(sums)

    def on_the_support(self) -> tuple[Floats, Floats]:
        """A tile above the diagonal serves for its mirror image too."""
        entries, weights, sizes = self.entries, self.weights, self.sizes
        # Each lane has sums of its own, so that the order of adding does not depend on the threads.
        sums, *lanes = (
            _Sums(len(weights), weights.shape[1], *self.manner) for _ in range(1 + LANES)
        )

        def fill(k: int) -> None:
            assert entries.mirrored is not None
            for part in tiles(len(weights), TILE_ROWS)[k::LANES]:
                left = entries.left(self.support[part])
                for at, right in self.rights[part.start // TILE_COLUMNS :]:
                    tile = entries.tile(left, right, sizes[at])
                    sums.add(part, tile, weights[at])
                    if at.start >= part.stop:
                        image = entries.mirrored(tile, left, right, sizes[part])
                        lanes[k].add(at, image, weights[part])

        for_each(fill, list(range(LANES)))
        for lane in lanes:
            sums.add_terms(slice(None), lane.values, lane.roundoffs)
        return self._with_errors(sums)

    def _with_errors(self, sums: _Sums) -> tuple[Floats, Floats]:
        underflow = UNDERFLOW * (1 + self.sizes.sum(axis=0))
        return sums.values, SLACK * ROUNDOFF * sums.roundoffs + underflow


class _Sums:
    """Running totals, and how many roundoffs each may have lost."""

    def __init__(self, rows: int, functions: int, careful: bool, rounded: bool) -> None:
        self.values, self.roundoffs = np.zeros((2, rows, functions))
        self.careful, self.rounded = careful, rounded

    def add(self, rows: slice, tile: Tile, weights: Floats) -> None:
        if self.careful:
            terms, tail, errors, _ = product(tile.values, weights, careful=True)
            lost = (np.abs(tail) + errors) / ROUNDOFF
        else:
            terms, lost = times(tile.values, weights), len(weights) * tile.reach
        # The errors of the entries, of the weights, and of the dot products.
        self.add_terms(rows, terms, tile.roundoffs + self.rounded * tile.reach + lost)

    def add_terms(self, rows: slice, terms: Floats, roundoffs: Floats) -> None:
        self.values[rows] += terms
        self.roundoffs[rows] += roundoffs + np.abs(self.values[rows])
