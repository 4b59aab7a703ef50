"""Solve for one row in place of all its copies. The kernel's cost falls with the square."""

from __future__ import annotations

import numpy as np

from svmopt.solvers.common.continuation import Iterations, Point, Solver
from svmopt.solvers.common.program import Program
from svmopt.solvers.common.space import Function, Space
from svmopt.support.arrays import Floats, first_copies

WORTHWHILE = 0.95  # of the rows left


class Merged:
    """`space` has the distinct rows of `whole`. Those of another sign or target are distinct."""

    def __init__(self, whole: Space) -> None:
        self.whole = self.space = whole
        if whole.form.kernel.is_precomputed:
            return
        keys = 2 * first_copies(whole.X) + (whole.y > 0)
        if not whole.form.unit_targets:
            keys += 2 * whole.size * np.unique_inverse(whole.form.target[whole.pieces])[1]
        _, self.first, self.at = np.unique(keys, return_index=True, return_inverse=True)
        if len(self.first) < WORTHWHILE * whole.size:
            self.space = whole.restricted(self.first)

    def around(self, solver: Solver) -> Solver:
        """A solver on `whole`, from one on `space`."""

        def solve(program: Program, start: Point | None) -> Iterations:
            merged, before = self._program(program), self._ahead(program.ceiling)
            if start is not None:
                alpha, function = self._sum(start.alpha), start.function
                start = Point(alpha, Function(alpha * self.space.y, function.scores[self.first]))
            for rows, point in solver(merged, start):
                yield self.first[rows], point and self._spread(point, program, merged, before)

        return solver if self.space is self.whole else solve

    def multipliers(self, alpha: Floats) -> Floats:
        """The α on `space` that stands for one on `whole`."""
        return alpha if self.space is self.whole else self._sum(alpha)

    def _sum(self, values: Floats) -> Floats:
        return np.bincount(self.at, values).astype(float)

    def _program(self, program: Program) -> Program:
        first, ridge = self.first, program.ridge
        return Program(
            program.gain[first],
            self._sum(program.ceiling),
            1 / self._sum(1 / ridge) if ridge.any() else ridge[first],
            program.sign[first],
            program.group[first],
            program.totals,
        )

    def _ahead(self, ceiling: Floats) -> Floats:
        """For each row, the sum of the ceilings of its earlier copies."""
        order, ahead = np.argsort(self.at, kind="stable"), np.zeros(len(ceiling))
        later = np.flatnonzero(self.at[order[1:]] == self.at[order[:-1]])
        for earlier, row in zip(order[later].tolist(), order[later + 1].tolist(), strict=True):
            ahead[row] = ahead[earlier] + ceiling[earlier]
        return ahead

    def _spread(self, point: Point, program: Program, merged: Program, ahead: Floats) -> Point:
        """Fill the copies one after another, which leaves the fewest support vectors."""
        total = point.alpha[self.at]
        if program.ridge.any():
            alpha = total * (merged.ridge[self.at] / program.ridge)
        else:
            alpha = np.clip(total - ahead, 0.0, program.ceiling)
            alpha = np.where(total == merged.ceiling[self.at], program.ceiling, alpha)
        return Point(alpha, Function(alpha * self.whole.y, point.function.scores[self.at]))
