"""Columns of the kernel matrix on the rows in play, kept while those rows stay the same."""

from __future__ import annotations

import numpy as np

from svmopt.kernels.gram import Gram
from svmopt.support.arrays import Floats, Indices
from svmopt.support.compiling import vectorised
from svmopt.support.threads import for_each, tiles

STRIP = 2048  # of the scores that one thread updates at a time


class ColumnCache:
    """`rows` is sorted, and every column is one of them. When `memory` is full, it starts anew."""

    def __init__(self, gram: Gram, rows: Indices, memory: Floats) -> None:
        self.gram, self.rows, self._fill = gram, rows, gram.filler(rows)
        entries = memory.view(gram.dtype)
        capacity = min(len(entries) // len(rows), len(rows))
        self._store = entries[: capacity * len(rows)].reshape(capacity, len(rows))
        self._slot, self._used = np.full(len(rows), -1), 0

    def block(self, columns: Indices) -> Floats:
        """K[columns, columns]."""
        return _gather(self._store, self._slots(columns), np.searchsorted(self.rows, columns))

    def times(self, columns: Indices, weights: Floats) -> Floats:
        """K[rows, columns] @ weights."""
        slots, sums = self._slots(columns), np.zeros(len(self.rows))
        for_each(
            lambda part: _add_up(self._store, slots, weights, part.start, sums[part]),
            tiles(len(sums), STRIP),
        )
        return sums

    def _slots(self, columns: Indices) -> Indices:
        at = np.searchsorted(self.rows, columns)
        if self._used + np.count_nonzero(self._slot[at] < 0) > len(self._store):
            self._slot[:], self._used = -1, 0
        if len(missing := at[self._slot[at] < 0]):
            start, self._used = self._used, self._used + len(missing)
            self._fill(self.rows[missing], self._store[start : self._used])
            self._slot[missing] = np.arange(start, self._used)
        return self._slot[at]


@vectorised
def _gather(store: Floats, slots: Indices, at: Indices) -> Floats:
    block = np.empty((len(slots), len(at)))
    for i, slot in enumerate(slots):
        for t in range(len(at)):
            block[i, t] = store[slot, at[t]]
    return block


@vectorised
def _add_up(store: Floats, slots: Indices, weights: Floats, start: int, sums: Floats) -> None:
    for k, slot in enumerate(slots):
        column, weight = store[slot, start : start + len(sums)], weights[k]
        for t in range(len(sums)):
            sums[t] += weight * column[t]
