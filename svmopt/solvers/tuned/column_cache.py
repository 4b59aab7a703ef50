"""Columns of the kernel matrix on a fixed set of rows."""

from __future__ import annotations

import numpy as np

from svmopt.kernels.gram import Gram
from svmopt.support.arrays import Floats, Indices
from svmopt.support.compiling import vectorised_in_place
from svmopt.support.threads import even_tiles, for_each, tiles

STRIP, GATHERED = 4096, 64  # what a thread takes at a time: scores, and rows of a block


class ColumnCache:
    """Each column is one of the `rows`. When `memory` is full, it starts anew."""

    def __init__(self, gram: Gram, rows: Indices, memory: Floats) -> None:
        self.gram, self.rows, self._fill = gram, rows, gram.filler(rows)
        entries = memory.view(gram.dtype)
        capacity = min(len(entries) // len(rows), len(rows))
        self._store = entries[: capacity * len(rows)].reshape(capacity, len(rows))
        self._slot, self._used = np.full(len(rows), -1), 0
        self._place = np.full(rows.max() + 2, -1)  # the last entry stands for all later rows
        self._place[rows] = np.arange(len(rows))

    def spans(self, rows: Indices) -> bool:
        return bool(self._place.take(rows, mode="clip").min() >= 0)

    def has_room(self, columns: Indices) -> bool:
        """Whether these columns fit beside those that it holds."""
        return self._used + len(self._missing(columns)) <= len(self._store)

    def block(self, columns: Indices) -> Floats:
        """K[columns, columns]. A tall column is not filled for this, since it may never move."""
        at = self._place[columns]
        slots = self._slots(columns) if len(self.rows) <= 2 * len(columns) else self._slot[at]
        held, new = np.flatnonzero(slots >= 0), np.flatnonzero(slots < 0)
        block, starts = np.empty((len(at), len(at)), self._store.dtype), slots * len(self.rows)

        def gather(part: slice) -> None:
            block[held[part]] = self._store.take(starts[held[part], None] + at)

        for_each(gather, tiles(len(held), GATHERED))
        if len(new):
            beside = np.empty((len(at), len(new)), block.dtype)
            beside[held] = block[held].take(new, axis=1)
            beside[new] = self.gram.block(columns[new], columns[new])
            block[new] = beside.T
        return block

    def times(self, columns: Indices, weights: Floats) -> Floats:
        """K[rows, columns] @ weights."""
        spare, sums = -len(columns) % 4, np.zeros(len(self.rows))
        slots = np.append(slots := self._slots(columns), [slots[0]] * spare).astype(np.intp)
        weights = np.append(weights, [0.0] * spare)
        for_each(
            lambda part: _add_up(self._store, slots, weights, part.start, sums[part]),
            even_tiles(len(sums), STRIP),
        )
        return sums

    def _missing(self, columns: Indices) -> Indices:
        at = self._place[columns]
        return np.unique(at[self._slot[at] < 0])

    def _slots(self, columns: Indices) -> Indices:
        if not self.has_room(columns):
            self._slot[:], self._used = -1, 0
        if len(missing := self._missing(columns)):
            start, self._used = self._used, self._used + len(missing)
            self._fill(self.rows[missing], self._store[start : self._used])
            self._slot[missing] = np.arange(start, self._used)
        return self._slot[self._place[columns]]


@vectorised_in_place
def _add_up(store: Floats, slots: Indices, weights: Floats, start: int, sums: Floats) -> None:
    """Four columns at a time, so that the waits for memory overlap."""
    for k in range(0, len(slots), 4):
        a, b, c, d = slots[k], slots[k + 1], slots[k + 2], slots[k + 3]
        p, q, r, s = weights[k], weights[k + 1], weights[k + 2], weights[k + 3]
        for t in range(len(sums)):
            at = np.uint64(start + t)
            sums[t] += p * store[a, at] + q * store[b, at] + r * store[c, at] + s * store[d, at]
