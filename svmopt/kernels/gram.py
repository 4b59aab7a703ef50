"""A kernel matrix that is never stored: any block of it, or its product with a vector."""

from __future__ import annotations

import copy
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

from svmopt.kernels.base import Kernel
from svmopt.kernels.evaluator import Evaluator
from svmopt.support.arrays import Floats, Indices, Rows
from svmopt.support.threads import even_tiles, for_each, mapped, tiles

TILE_ROWS, TILE_COLUMNS = 256, 512  # one megabyte: it is still in cache when exp reads it
FEW_TILES = 2  # across, which one thread prepares as quickly as several
MIRRORED_COST, MIRRORED_ROWS = 128, 1024  # from which half of a symmetric block is worth saving
LANES = 16  # shares of the work with sums of their own, so no rounding depends on the threads
WORTH_COMPILING = 2 * 10**7  # kernel entries
CACHE_BYTES = 256 * 2**20  # of kernel values, for a method that takes no `cache_mb`

Filler = Callable[[Indices, Floats, Indices], None]


class Gram:
    """The kernel between any two sets of rows of X, each named by an array of indices.

    `compiled` is for work that repays the loading of compiled code.
    """

    def __init__(self, kernel: Kernel, X: Rows, *, compiled: bool = False) -> None:
        self.evaluator = kernel.compiled_evaluator(X) if compiled else kernel.evaluator(X)

    @property
    def size(self) -> int:
        return int(self.evaluator.X.shape[0])

    @property
    def dtype(self) -> Any:
        return self.evaluator.dtype

    @property
    def error(self) -> float:
        return self.evaluator.error

    @property
    def cost(self) -> float:
        return self.evaluator.cost

    def block(self, rows: Indices, columns: Indices) -> Floats:
        result = np.empty((len(rows), len(columns)), self.dtype)
        self.filler(columns)(rows, result, np.arange(len(rows)))
        return result

    def filler(self, columns: Indices) -> Filler:
        """A function that writes K[rows, columns], for any rows, to the given lines of an array."""
        evaluator, height = self.evaluator, _tile_rows(len(columns))
        rights = self._rights(columns)

        def fill(rows: Indices, result: Floats, lines: Indices) -> None:
            def fill_tile(tile: Any) -> None:
                (down, left), (across, right) = tile
                evaluator.tile_into(left, right, result, lines[down], across)

            lefts = [(part, evaluator.left(rows[part])) for part in even_tiles(len(rows), height)]
            for_each(fill_tile, list(product(lefts, rights)))

        return fill

    def times(self, rows: Indices, columns: Indices, weights: Floats) -> Floats:
        """K[rows, columns] @ weights."""
        result = np.zeros((len(rows), *weights.shape[1:]))
        evaluator, parts = self.evaluator, tiles(len(columns), TILE_COLUMNS)
        few_rows = 0 < len(rows) <= TILE_ROWS
        if few_rows and len(parts) > FEW_TILES and weights.ndim == 1:  # share out the columns
            left = evaluator.left(rows)

            def term(part: slice) -> Floats:
                return evaluator.tile_times(left, evaluator.right(columns[part]), weights[part])

            return sum(mapped(term, parts), result)
        rights = self._rights(columns)

        def fill(down: slice) -> None:
            left = evaluator.left(rows[down])
            for part, right in rights:
                result[down] += evaluator.tile_times(left, right, weights[part])

        for_each(fill, even_tiles(len(rows), _tile_rows(len(columns))))
        return result

    def symmetric_times(self, rows: Indices, columns: Indices, weights: Floats) -> Floats:
        """`times` for a vector, with less work where the rows and columns overlap. None repeats."""
        large = self.cost >= MIRRORED_COST and min(len(rows), len(columns)) >= MIRRORED_ROWS
        if not large or np.count_nonzero(twice := np.isin(columns, rows)) < MIRRORED_ROWS:
            return self.times(rows, columns, weights)
        both, sums = columns[twice], np.empty(self.size)
        others = rows[~np.isin(rows, both)]
        sums[both] = self._square_times(both, weights[twice])
        sums[both] += self.times(both, columns[~twice], weights[~twice])
        sums[others] = self.times(others, columns, weights)
        return sums[rows]

    def row(self, index: int) -> Floats:
        """One whole row, without the copy of X that `block` would make."""
        return self.evaluator.row(index)

    def in_single_precision(self) -> Gram | None:
        """A copy that is twice as fast, with entries good to about its `error`, if there is one."""
        return self._by(self.evaluator.in_single_precision())

    def in_short_integers(self) -> Gram | None:
        """One that is twice as fast again, with some hundred times the error, if there is one."""
        return self._by(self.evaluator.in_short_integers())

    def _rights(self, columns: Indices) -> list[tuple[slice, Any]]:
        """Each tile of the columns, and those columns as the right side of a product."""
        right, parts = self.evaluator.right, tiles(len(columns), TILE_COLUMNS)
        return mapped(lambda part: (part, right(columns[part])), parts, len(parts) > FEW_TILES)

    def _square_times(self, rows: Indices, weights: Floats) -> Floats:
        """A tile above the diagonal serves for its mirror image too."""
        evaluator, rights = self.evaluator, self._rights(rows)

        def lane(first: int) -> Floats:
            sums = np.zeros(len(rows))
            for k in range(first, len(rights), LANES):
                down = rights[k][0]
                left = evaluator.left(rows[down])
                for across, right in rights[k:]:
                    tile = evaluator.tile(left, right)
                    sums[down] += tile @ weights[across]
                    if across != down:
                        sums[across] += weights[down] @ tile
            return sums

        return sum(mapped(lane, list(range(min(len(rights), LANES)))), np.zeros(len(rows)))

    def _by(self, evaluator: Evaluator | None) -> Gram | None:
        if evaluator is None:
            return None
        other = copy.copy(self)
        other.evaluator = evaluator
        return other


def _tile_rows(columns: int) -> int:
    """Where there are few columns, a tile has more rows."""
    return min(TILE_ROWS * TILE_COLUMNS // min(max(columns, 1), TILE_COLUMNS), 4096)
