"""Columns of the kernel matrix on a set of rows."""

from __future__ import annotations

import math

import numpy as np

from svmopt.kernels.gram import Filler, Gram
from svmopt.support.arrays import Floats, Indices
from svmopt.support.compiling import in_place, vectorised_in_place
from svmopt.support.threads import even_tiles, for_each, tiles

STRIP, GATHERED = 4096, 64  # what a thread takes at a time: scores, and rows of a block
SPARE = 0.2  # of the rows: room for those that come into play later
RESTING = 0.5  # of the greatest priority: a column this far below 0 will hardly be needed again


def height_for(gram: Gram, rows: Indices) -> int:
    """The entries that a column on these rows takes up."""
    return min(int((1 + SPARE) * len(rows)), gram.size)


class ColumnCache:
    """Each column is one of the `rows`, and `memory` holds as many columns as fit.

    `priority` has an entry for each row of the Gram matrix. The columns with the least give way to
    new ones: if the memory is full, or if they are resting, since unused memory costs nothing.
    """

    rows: Indices
    _held: Indices  # the column in each slot that is in use
    _slot: Indices  # of each column, or −1
    _place: Indices  # of each row within a slot, or −1
    _store: Floats
    _fill: Filler

    def __init__(self, gram: Gram, rows: Indices, memory: Floats) -> None:
        self.gram, self._entries = gram, memory.view(gram.dtype)
        self.priority = np.zeros(gram.size)
        self._lay_out(rows, height_for(self.gram, rows), rows[:0])

    def spans(self, rows: Indices) -> bool:
        return bool(self._place[rows].min() >= 0)

    def has_room(self, columns: Indices) -> bool:
        """Whether these columns fit beside those that it holds."""
        return len(self._held) + int(np.count_nonzero(self._slot[columns] < 0)) <= len(self._store)

    def move_to(self, rows: Indices, *, only: bool) -> None:
        """Span these rows, and with `only` no others. It keeps what entries it can."""
        new, height = rows[self._place[rows] < 0], self._store.shape[1]
        if len(rows) > height:
            self._lay_out(rows, height_for(self.gram, rows), rows[:0])
            return
        if only or len(self.rows) + len(new) > height:
            self._narrow(rows[self._place[rows] >= 0], min(height_for(self.gram, rows), height))
        if len(new):
            added = self._store[: len(self._held), len(self.rows) :][:, : len(new)]
            added[:] = self.gram.block(self._held, new)
            self._lay_out(np.append(self.rows, new), self._store.shape[1], self._held)

    def admit(self, columns: Indices) -> None:
        """Store as many of these columns as there are slots for."""
        missing = np.unique(columns[(self._slot[columns] < 0) & (self._place[columns] >= 0)])
        if not len(missing):
            return
        used, idle = len(self._held), np.flatnonzero(~np.isin(self._held, columns))
        priorities = self.priority[self._held[idle]]
        resting = int(np.count_nonzero(priorities < -RESTING * self.priority.max()))
        unused = np.arange(used, min(used + len(missing) - resting, len(self._store)))
        leaving = idle[np.argsort(priorities)[: len(missing) - len(unused)]]
        self._slot[self._held[leaving]] = -1
        slots, self._held = np.append(unused, leaving), np.append(self._held, unused)
        missing = missing[: len(slots)]
        self._fill(missing, self._store, slots)
        self._held[slots], self._slot[missing] = missing, slots

    def block(self, columns: Indices) -> Floats:
        """K[columns, columns]. A tall column is not filled for this, since it may never move."""
        if len(self.rows) <= 2 * len(columns):
            self.admit(columns)
        at, slots = self._place[columns], self._slot[columns]
        held, new = np.flatnonzero(slots >= 0), np.flatnonzero(slots < 0)
        block = np.empty((len(at), len(at)), self.gram.dtype)
        for_each(
            lambda part: _gather(self._store, slots, at, held[part], block),
            tiles(len(held), GATHERED),
        )
        if len(new):
            beside = np.empty((len(at), len(new)), block.dtype)
            beside[held] = block.take(new, axis=1)[held]
            beside[new] = self.gram.block(columns[new], columns[new])
            block[new] = beside.T
        return block

    def times(self, rows: Indices, columns: Indices, weights: Floats) -> Floats:
        """K[rows, columns] @ weights, for rows that it spans."""
        held, sums = self._slot[columns] >= 0, np.zeros(len(self.rows))
        count = np.count_nonzero(held)
        fours = math.ceil(count / 4)
        slots, factors = np.zeros((fours, 4), dtype=np.intp), np.zeros((fours, 4))
        slots.flat[:count], factors.flat[:count] = self._slot[columns[held]], weights[held]
        for_each(
            lambda part: _add_up(self._store, slots, factors, part.start, sums[part]),
            even_tiles(len(sums), STRIP),
        )
        others = 0.0 if held.all() else self.gram.times(rows, columns[~held], weights[~held])
        return sums[self._place[rows]] + others

    def _lay_out(self, rows: Indices, height: int, held: Indices) -> None:
        """Each slot has room for `height` rows. The first slots have the columns in `held`."""
        self.rows, self._held, self._fill = rows, held, self.gram.filler(rows)
        slots = min(len(self._entries) // height, height)
        self._store = self._entries[: slots * height].reshape(slots, height)
        self._place, self._slot = np.full((2, self.gram.size), -1)
        self._place[rows], self._slot[held] = np.arange(len(rows)), np.arange(len(held))

    def _narrow(self, rows: Indices, height: int) -> None:
        """Keep only these of its rows. No entry moves up, so none is overwritten early."""
        old, at = self._store, self._place[rows]
        kept = np.flatnonzero(np.isin(self._held, rows))
        self._lay_out(rows, height, self._held[kept])
        for line, slot in zip(self._store, kept, strict=False):
            line[: len(at)] = old[slot].take(at)


@in_place
def _gather(store: Floats, slots: Indices, at: Indices, lines: Indices, block: Floats) -> None:
    for k in range(len(lines)):
        line, slot = lines[k], slots[lines[k]]
        for t in range(len(at)):
            block[line, t] = store[slot, np.uint64(at[t])]


@vectorised_in_place
def _add_up(store: Floats, slots: Indices, weights: Floats, start: int, sums: Floats) -> None:
    """Four columns at a time, so that the waits for memory overlap."""
    for k in range(len(slots)):
        a, b, c, d = slots[k, 0], slots[k, 1], slots[k, 2], slots[k, 3]
        p, q, r, s = weights[k, 0], weights[k, 1], weights[k, 2], weights[k, 3]
        for t in range(len(sums)):
            at = np.uint64(start + t)
            sums[t] += p * store[a, at] + q * store[b, at] + r * store[c, at] + s * store[d, at]
