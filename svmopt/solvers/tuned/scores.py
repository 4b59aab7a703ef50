"""The scores ⟨w, Φ_i⟩ of a changing w, in single precision for as long as that is enough."""

from __future__ import annotations

import math

import numpy as np

from svmopt.kernels.gram import Gram
from svmopt.solvers.common.space import Space
from svmopt.solvers.tuned.column_cache import ColumnCache, height_for
from svmopt.support.arrays import Floats, Indices

FEW_ENTRIES = 10**6  # of a product that is not worth doing roughly
USUAL_COST = 32  # multiplications in such an entry

# An entry of fewer multiplications is worked out as fast as it is stored and read, unless the rows
# are so few that their columns stay in the processor's cache.
CHEAP, FEW_ROWS = 128, 2048

PROBES = 128  # rows whose errors are measured
ERROR_SPREAD = 3.5  # root mean squares, within which errors usually lie


class Scores:
    """`errors` has about how far single precision may have moved each value since its refresh.

    That grows with the changes, not with w, so small changes to fresh values can still be rough.
    On wide dense rows, `single` takes its products in short integers, and has a larger error.
    """

    def __init__(self, space: Space, cache_bytes: int, *, allow_single: bool) -> None:
        self.space, self.gram = space, space.compiled_gram()
        self.single: Gram | None = None
        if allow_single and space.size**2 > 4 * FEW_ENTRIES:
            self.single = self.gram.in_short_integers() or self.gram.in_single_precision()
        # A regression has two pieces a row, and the first can stand for both in the kernel.
        self._first: Indices | None = None
        if not space.form.one_piece_a_row:
            _, first, at = np.unique(space.rows, return_index=True, return_inverse=True)
            self._first = first[at]
        self._entries = min(cache_bytes // 8, space.size**2)
        self._cache: ColumnCache | None = None
        self.free_memory()
        self.values, self.errors = np.zeros(space.size), np.zeros(space.size)
        self._greatest_blur = 0.0

    def blur(self, change: Floats) -> float:
        """About how far off a rough update for this change in α may be."""
        return np.inf if self.single is None else self.single.error * float(np.linalg.norm(change))

    def capped_errors(self, coef: Floats) -> Floats:
        """The errors of steps that undo each other cancel. Those of a w that has shrunk stay."""
        self._greatest_blur = max(self._greatest_blur, self.blur(coef))
        return np.minimum(self.errors, self._greatest_blur)

    def add(self, rows: Indices, moved: Indices, change: Floats, *, roughly: bool = False) -> None:
        """Update `rows` for w += Σ change_k Φ_moved[k]."""
        if self._first is not None:
            merged = np.bincount(self._first[moved], change, self.space.size).astype(float)
            moved, change = self.space.everyone, merged
        moved, change = moved[change != 0], change[change != 0]
        if not (len(moved) and len(rows)):
            return
        distinct, cache = self._distinct(rows), self._cache
        gram, sums = self.gram, np.empty(self.space.size)
        if cache and (roughly or cache.gram is gram) and cache.spans(distinct):
            gram, sums[distinct] = cache.gram, cache.times(distinct, moved, change)
        elif self.space.features is not None:
            sums[distinct] = self.space.times(distinct, moved, change)
        else:
            entries = len(distinct) * len(moved) * max(gram.cost / USUAL_COST, 1)
            gram = self._gram(roughly and entries > FEW_ENTRIES)
            sums[distinct] = gram.symmetric_times(distinct, moved, change)
        self.values[rows] += sums[rows if self._first is None else self._first[rows]]
        if gram is self.single:
            self.errors[rows] += self.blur(change)

    def keep_columns(self, rows: Indices, priority: Floats, least: int, *, roughly: bool) -> bool:
        """Have a cache for work on `rows`, if one pays and can hold the `least` number of columns.

        `priority` is positive for a row that would move. A cache on many more rows is kept while it
        has room for those, since its other rows must catch up with the same columns later.
        """
        gram, cache, distinct = self._gram(roughly), self._cache, self._distinct(rows)
        cache = cache if cache and cache.gram is gram else None
        if not (cache and cache.spans(distinct)):
            entries = height_for(gram, distinct) * min(least, len(distinct))
            pays = gram.cost >= CHEAP or len(distinct) <= FEW_ROWS
            if not (pays and entries * gram.dtype.itemsize <= self._memory.nbytes):
                self._cache = None
                return False
        cache = self._cache = cache or ColumnCache(gram, distinct, self._memory)
        columns = rows if self._first is None else self._first[rows]
        cache.priority[:], cache.priority[columns] = 0.0, -np.inf
        np.maximum.at(cache.priority, columns, priority)  # a regression's row has two
        too_tall = 2 * len(distinct) <= len(cache.rows)
        cache.move_to(distinct, only=too_tall and not cache.has_room(columns[priority >= 0]))
        return True

    def admit(self, moved: Indices) -> None:
        """Cache these rows' columns, which may be needed again."""
        if self._cache:
            self._cache.admit(self._distinct(moved))

    def block(self, working: Indices, *, roughly: bool) -> Floats:
        """K[working, working]."""
        gram, cache = self._gram(roughly), self._cache
        columns = working if self._first is None else self._first[working]
        if not (cache and cache.gram is gram and cache.spans(columns)):
            return gram.block(working, working)
        return cache.block(columns)

    def free_memory(self) -> None:
        self._memory = np.empty(self._entries)  # until it is written to, it costs nothing
        self._cache = None

    def refresh(self, rows: Indices, coef: Floats) -> None:
        """Work out the scores of `rows` anew, in double precision."""
        self.values[rows] = self.errors[rows] = 0.0
        self.add(rows, self.space.everyone, coef)

    def measure_errors(self, rows: Indices, coef: Floats) -> None:
        """Scale down `errors` by how much they overstate those of some `rows`, which are current.

        They are often ten times too large, and a refresh can cost as much as the solve.
        """
        probes, support = rows[:: len(rows) // PROBES + 1], np.flatnonzero(coef)
        self.errors = self.capped_errors(coef)
        found = self.values[probes] - self.gram.times(probes, support, coef[support])
        shares = found / self.errors[probes]
        self.errors *= min(ERROR_SPREAD * math.sqrt(np.square(shares).mean()), 1.0)

    def _gram(self, roughly: bool) -> Gram:
        return self.single if roughly and self.single else self.gram

    def _distinct(self, rows: Indices) -> Indices:
        if self._first is None:
            return rows
        wanted = np.zeros(self.space.size, dtype=bool)
        wanted[self._first[rows]] = True
        return np.flatnonzero(wanted)
