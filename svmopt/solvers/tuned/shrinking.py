"""Rows far outside the margin, whose scores are left to go stale.

Most of a kernel solve would otherwise go to updating scores that cannot matter. Nothing here is
sure: a row may drift more than its peers. The checker then finds it, and all rows are updated.
"""

from __future__ import annotations

import numpy as np

from svmopt.solvers.tuned.scores import FEW_ENTRIES, Scores
from svmopt.support.arrays import Floats, Indices, Mask

PROBES = 128  # rows of a group that are updated to see how far its scores have drifted
CLEARANCE = 2.0  # how many times the greatest drift that was seen a row must be from the margin
MOST_GROUPS = 16


class StaleScores:
    """Each group holds some rows, and the coefficients for which their scores are right."""

    def __init__(self, scores: Scores) -> None:
        self.scores = scores
        self.groups: list[tuple[Indices, Floats]] = []

    def add(self, rows: Indices, coef: Floats) -> None:
        self.groups.append((rows, coef))

    def mask(self) -> Mask:
        mask = np.zeros(self.scores.space.size, dtype=bool)
        for rows, _ in self.groups:
            mask[rows] = True
        return mask

    def update(self, wanted: Mask, coef: Floats, *, roughly: bool) -> None:
        """Bring the `wanted` rows up to date with `coef`."""
        for rows, then in self.groups:
            self._shift(rows[wanted[rows]], coef - then, roughly)
        self._keep([(rows[~wanted[rows]], then) for rows, then in self.groups])

    def update_near(self, distances: Floats, coef: Floats, *, roughly: bool) -> None:
        """Update the rows that may have drifted by their `distances` from the margin."""
        kept, too_old = [], len(self.groups) - MOST_GROUPS
        for age, (rows, then) in enumerate(self.groups):
            change, drift, due = coef - then, 0.0, np.ones(len(rows), dtype=bool)
            if age >= too_old and len(rows) * np.count_nonzero(change) > FEW_ENTRIES:
                due = distances[rows] <= 0
                due[:: len(rows) // PROBES + 1] = True
            while due.any():
                drift = max(drift, self._shift(rows[due], change, roughly))
                rows = rows[~due]
                due = distances[rows] <= CLEARANCE * drift
            kept.append((rows, then))
        self._keep(kept)

    def _shift(self, rows: Indices, change: Floats, roughly: bool) -> float:
        """Returns how far the scores moved."""
        if not len(rows):
            return 0.0
        before = self.scores.values[rows]
        self.scores.add(rows, self.scores.space.everyone, change, roughly=roughly)
        return float(np.abs(self.scores.values[rows] - before).max())

    def _keep(self, groups: list[tuple[Indices, Floats]]) -> None:
        self.groups = [group for group in groups if len(group[0])]
