"""Columns of the kernel matrix on a set of rows."""

from __future__ import annotations

import numpy as np

from svmopt.kernels.gram import Gram
from svmopt.support.arrays import Floats, Indices
from svmopt.support.compiling import vectorised_in_place
from svmopt.support.threads import even_tiles, for_each, tiles

STRIP, GATHERED = 4096, 64  # what a thread takes at a time: scores, and rows of a block


class ColumnCache:
    """Each column is one of the `rows`, which may grow by `spare` more.

    When `memory` is full, the columns of the least `priority` give way. That has one entry for each
    of the Gram matrix's rows.
    """

    def __init__(self, gram: Gram, rows: Indices, memory: Floats, spare: int = 0) -> None:
        self.gram, self.rows, self._fill = gram, rows, gram.filler(rows)
        entries, height = memory.view(gram.dtype), len(rows) + spare
        self.capacity = min(len(entries) // height, height)
        self._store = entries[: self.capacity * height].reshape(self.capacity, height)
        self._held: Indices = np.empty(0, dtype=np.intp)  # the column in each slot
        self._slot, self._place = np.full((2, gram.size), -1)
        self._place[rows] = np.arange(len(rows))
        self.priority = np.zeros(gram.size)

    @property
    def is_full(self) -> bool:
        return len(self._held) == self.capacity < len(self.rows)

    def spans(self, rows: Indices) -> bool:
        return bool(self._place[rows].min() >= 0)

    def extend(self, rows: Indices) -> bool:
        """Span these rows too, if there is room."""
        new, count = rows[self._place[rows] < 0], len(self.rows)
        if count + len(new) > self._store.shape[1]:
            return False
        if len(new):
            added = self._store[: len(self._held), count : count + len(new)]
            added[:] = self.gram.block(self._held, new)
            self._place[new], self.rows = count + np.arange(len(new)), np.append(self.rows, new)
            self._fill = self.gram.filler(self.rows)
        return True

    def block(self, columns: Indices) -> Floats:
        """K[columns, columns]. A tall column is not filled for this, since it may never move."""
        if len(self.rows) <= 2 * len(columns):
            self._admit(columns, evict=True)
        at, slots = self._place[columns], self._slot[columns]
        held, new = np.flatnonzero(slots >= 0), np.flatnonzero(slots < 0)
        block, starts = np.empty((len(at), len(at)), self.gram.dtype), slots * self._store.shape[1]

        def gather(part: slice) -> None:
            block[held[part]] = self._store.take(starts[held[part], None] + at)

        for_each(gather, tiles(len(held), GATHERED))
        if len(new):
            beside = np.empty((len(at), len(new)), block.dtype)
            beside[held] = block.take(new, axis=1)[held]
            beside[new] = self.gram.block(columns[new], columns[new])
            block[new] = beside.T
        return block

    def times(self, rows: Indices, columns: Indices, weights: Floats) -> Floats:
        """K[rows, columns] @ weights, for rows that it spans."""
        self._admit(columns, evict=2 * len(rows) > len(self.rows))
        held, sums = self._slot[columns] >= 0, np.zeros(len(self.rows))
        fours = -(-np.count_nonzero(held) // 4)
        slots, factors = np.zeros((fours, 4), dtype=np.intp), np.zeros((fours, 4))
        slots.flat[: held.sum()], factors.flat[: held.sum()] = (
            self._slot[columns[held]],
            weights[held],
        )
        for_each(
            lambda part: _add_up(self._store, slots, factors, part.start, sums[part]),
            even_tiles(len(sums), STRIP),
        )
        others = 0.0 if held.all() else self.gram.times(rows, columns[~held], weights[~held])
        return sums[self._place[rows]] + others

    def _admit(self, columns: Indices, *, evict: bool) -> None:
        """Store as many of these columns as there are slots for."""
        missing = np.unique(columns[(self._slot[columns] < 0) & (self._place[columns] >= 0)])
        slots = np.arange(len(self._held), min(len(self._held) + len(missing), self.capacity))
        if evict and len(slots) < len(missing):
            idle = np.flatnonzero(~np.isin(self._held, columns))
            leaving = idle[np.argsort(self.priority[self._held[idle]])[: len(missing) - len(slots)]]
            self._slot[self._held[leaving]] = -1
            slots = np.append(slots, leaving)
        if len(slots):
            missing = missing[: len(slots)]
            self._fill(missing, self._store, slots)
            self._held = np.resize(self._held, max(len(self._held), slots.max() + 1))
            self._held[slots], self._slot[missing] = missing, slots


@vectorised_in_place
def _add_up(store: Floats, slots: Indices, weights: Floats, start: int, sums: Floats) -> None:
    """Four columns at a time, so that the waits for memory overlap."""
    for k in range(len(slots)):
        a, b, c, d = slots[k, 0], slots[k, 1], slots[k, 2], slots[k, 3]
        p, q, r, s = weights[k, 0], weights[k, 1], weights[k, 2], weights[k, 3]
        for t in range(len(sums)):
            at = np.uint64(start + t)
            sums[t] += p * store[a, at] + q * store[b, at] + r * store[c, at] + s * store[d, at]
