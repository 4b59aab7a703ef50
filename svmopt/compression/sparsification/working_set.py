"""The rows that the next steps may use: the vectors, and the most violated of the others.

Any row that is violated by more than ε is a valid step, so the guarantee needs no search of all the
rows at each step. Within the set, the kernel and the scores are in double precision. The scores of
the other rows serve only to choose the next set, and single precision will do for that.
"""

from __future__ import annotations

import numpy as np

from svmopt.compression.sparsification.step_loop import take_steps
from svmopt.kernels.gram import CACHE_BYTES, Gram
from svmopt.solvers.common.space import Space
from svmopt.solvers.tuned.column_cache import ColumnCache
from svmopt.support.arrays import Floats, Indices, Mask

FEW_ROWS = 1024  # so many are all in the set
MOST_VECTORS, CANDIDATES = 1536, 256  # in the set, of each class
# The candidates go stale as u changes, so a set serves for only so many new vectors.
GROWTH, LEAST_GROWTH = 1 / 16, 16
MOST_STEPS = 50_000  # in one call of the compiled loop, which Ctrl-C cannot stop


class WorkingSet:
    """u = Σ coef_i Φ_i, from u = 0. `K` and `scores` are for the `members` alone."""

    def __init__(self, space: Space, shared: Mask) -> None:
        self.space, self.shared, self.few = space, shared, space.size <= FEW_ROWS
        self.targets = space.form.target[space.pieces] - space.y * space.form.fixed_bias
        self.gram = space.gram if self.few else space.compiled_gram()
        self.coef, self.longest = np.zeros(space.size), 0.0
        self.members, self.K, self.scores = space.everyone[:0], np.empty((0, 0)), np.empty(0)
        self._square = 0.0  # ‖u‖²
        if self.few:
            self._move_to(space.everyone)
        else:
            self._sweep = _Sweep(self.gram, space.everyone)

    def renew(self) -> None:
        if self.few:
            return
        violations = self.targets - self.space.y * self._sweep.scores(self.coef)
        own, chosen = self.coef != 0, []
        kinds = (own, MOST_VECTORS), (~own & self.shared, CANDIDATES), (~own, CANDIDATES)
        for side in (self.space.y > 0, self.space.y < 0):
            chosen += [_largest(violations, side & kind, count) for kind, count in kinds]
        self._move_to(np.unique(np.concatenate(chosen)))

    def step(self, rule: tuple[float, float, float, bool, bool], fewest: int, most: int) -> int:
        """Take steps by `take_steps`'s `rule`, and count them."""
        at, size = self.members, np.count_nonzero(self.coef)
        room = len(at) + 1 if self.few else max(LEAST_GROWTH, int(GROWTH * size))
        coef, limits = self.coef[at], (fewest, min(most, MOST_STEPS), room)
        rows = self.space.y[at], self.targets[at], coef, self.scores, self.shared[at]
        steps, shrunk, self._square, longest = take_steps(self.K, rows, rule, limits, self._square)
        self.coef *= shrunk
        self.coef[at], self.longest = coef, max(self.longest, longest)
        return steps

    def _move_to(self, rows: Indices) -> None:
        (staying,) = np.nonzero(np.isin(self.members, rows))
        entering, count = np.setdiff1d(rows, self.members), len(staying)
        members, K = np.append(self.members[staying], entering), np.empty((len(rows), len(rows)))
        K[:count, :count] = self.K[np.ix_(staying, staying)]
        K[count:] = self.gram.block(entering, members)
        K[:count, count:] = K[count:, :count].T
        outside = np.setdiff1d(np.flatnonzero(self.coef), rows)
        scores = K[count:] @ self.coef[members]
        scores += self.gram.times(entering, outside, self.coef[outside])
        self.members, self.K, self.scores = members, K, np.append(self.scores[staying], scores)


class _Sweep:
    """Rough scores of all the rows. As many vectors as fit keep their columns of the kernel."""

    def __init__(self, gram: Gram, rows: Indices) -> None:
        memory = np.empty(CACHE_BYTES // 8)
        self.cache = ColumnCache(gram.in_single_precision() or gram, rows, memory)

    def scores(self, coef: Floats) -> Floats:
        vectors = np.flatnonzero(coef)
        self.cache.admit(vectors)
        return self.cache.times(self.cache.rows, vectors, coef[vectors])


def _largest(values: Floats, among: Mask, count: int) -> Indices:
    (rows,) = np.nonzero(among)
    return rows if len(rows) <= count else rows[np.argpartition(-values[rows], count)[:count]]
