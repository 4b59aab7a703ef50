"""Decomposition: solve the program on a few hundred rows at a time, with the rest held still.

Only the working set's block of the kernel matrix is ever stored. Rows that rest firmly on a bound
are set aside, and their scores are brought up to date later in one product. Where pair steps
crawl, the working set grows to all the rows in doubt, and interior-point steps solve it.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from svmopt.arrays import Floats, Indices
from svmopt.engine.compiled import pair_steps, single_steps
from svmopt.engine.compiled_rbf import fastest
from svmopt.engine.interior import interior_points
from svmopt.numerics.continuation import Iterations, Point
from svmopt.numerics.newton import block_program
from svmopt.numerics.program import Program
from svmopt.numerics.space import Function, Space

WORKING_SET = 512
STEPS_A_ROW = 20  # pair steps in one round, for each row of the working set
ROUNDS_UNSEEN = 100  # before the rows that were set aside are looked at again
ROUNDOFF = 2.0**-53

# Rough costs, in one unit, for choosing between the methods. Counting work in place of timing it
# keeps the answer the same from run to run.
STEP_COST, ENTRY_COST, NEWTON_COST, NEWTON_OVERHEAD = 4.0, 5.0, 0.25, 5e6


class Decomposition:
    """`largest_block` is the most rows whose kernel block may be held at once."""

    def __init__(self, space: Space, largest_block: int) -> None:
        self.space, self.largest_block = space, largest_block
        self.width = min(WORKING_SET, largest_block, space.size)
        self.gram = fastest(space.gram)
        self.times = self.gram.times if space.features is None else space.times
        self.crawling = False
        self._block: tuple[Indices, Floats] = np.empty(0, dtype=np.intp), np.empty((0, 0))

    def __call__(self, program: Program, start: Point | None) -> Iterations:
        space = self.space
        start = start or Point.at(space, program, np.zeros(space.size))
        self.program, self.alpha = program, program.feasible(start.alpha)
        self.scores = start.function.scores.copy()
        if space.features is not None:  # a linear solver's w may be a little off v(α)
            self.scores = space.function(self.alpha * space.y).scores
        self.working: Indices = np.empty(0, dtype=np.intp)
        self.effort, self.milestone = 0.0, math.inf
        yield self.working, self._point()
        yield from self._settle(space.everyone, 0.0)
        if self.crawling:
            yield from self._newton_rounds()

    def _point(self) -> Point:
        return Point(self.alpha.copy(), Function(self.alpha * self.space.y, self.scores.copy()))

    def _violations(self, rows: Indices) -> Floats:
        whole = len(rows) == self.space.size
        program = self.program if whole else self.program.restricted(rows, self.alpha)
        return program.violations(self.alpha[rows], (self.space.y * self.scores)[rows])

    def _noise(self) -> float:
        """A violation this small is rounding in the scores."""
        lengths = np.sqrt(np.abs(self.space.diagonal))
        return ROUNDOFF * (
            np.linalg.norm(self.alpha * lengths) * lengths.max() + np.abs(self.program.gain).max()
        )

    def _settle(self, rows: Indices, target: float) -> Iterations:
        """Bring the violations on `rows` down to `target`, keeping only their scores current."""
        whole, rounds = len(rows) == self.space.size, 0
        while whole or rounds < ROUNDS_UNSEEN:
            violations = self._violations(rows)
            worst = float(violations.max())
            if worst <= max(target, self._noise()) or self._crawls(violations, whole):
                return
            in_play = violations > -worst
            if len(rows) > 2 * self.width and 2 * np.count_nonzero(in_play) < len(rows):
                before = self.alpha[rows]
                yield from self._settle(rows[in_play], max(target, worst / 16))
                self._catch_up(rows[~in_play], rows, before)
            else:
                self._round(rows, violations, worst)
            rounds += 1
            yield self.working, self._point() if whole else None

    def _crawls(self, violations: Floats, whole: bool) -> bool:
        """Whether the pair steps have spent, on one digit, what interior-point steps would cost."""
        worst = float(violations.max())
        if worst < self.milestone / 10:
            self.effort, self.milestone = 0.0, worst
        doubtful = int(np.count_nonzero(violations >= 0))
        size = min(self.space.size, max(2 * doubtful, self.width), self.largest_block)
        overdue = self.effort / (NEWTON_COST * size**3 + NEWTON_OVERHEAD)
        free = np.count_nonzero((self.alpha > 0) & (self.alpha < self.program.ceiling))
        # Many violators may be only a sign that the solve is young.
        if overdue > (1 if doubtful <= self.largest_block else 8) and free < self.largest_block:
            self.crawling = True
        return self.crawling

    def _round(self, rows: Indices, violations: Floats, worst: float) -> None:
        program, y = self.program, self.space.y
        working = self.working = self._choose(rows, violations)
        sign, before = program.sign[working], self.alpha[working]
        # In x = sign·α, each equality is a plain sum.
        H = self._kernel_block(working) * (sign * y[working])
        H *= (sign * y[working])[:, None]
        H[np.diag_indices_from(H)] += program.ridge[working]
        force = -sign * program.gradient(self.alpha, y * self.scores)[working]
        x, ends = sign * before, sign * program.ceiling[working]
        low, high = np.minimum(ends, 0.0), np.maximum(ends, 0.0)
        target = max(worst / (1000 if len(working) == len(rows) else 10), self._noise() / 2)
        if len(program.totals):
            starts = np.searchsorted(program.group[working], np.arange(len(program.totals) + 1))
            steps = pair_steps(H, x, force, low, high, starts, target, STEPS_A_ROW * self.width)
        else:
            steps = single_steps(H, x, force, low, high, target, STEPS_A_ROW * self.width)
        self.alpha[working] = np.abs(x)
        self._catch_up(rows, working, before)
        self.effort += STEP_COST * steps * len(working) + ENTRY_COST * len(working) ** 2 + 2e5

    def _choose(self, rows: Indices, violations: Floats) -> Indices:
        """The worst violators on each side of each equality, and the last set's free rows."""
        program, chosen = self.program, rows
        if len(rows) > self.width:
            last = self.working[np.isin(self.working, rows)]
            free = last[(self.alpha[last] > 0) & (self.alpha[last] < program.ceiling[last])]
            kept = free[: self.width // 2] if len(free) <= self.width // 2 else self._some(free)
            inner = program.restricted(rows, self.alpha)
            alpha = self.alpha[rows]
            reduced = inner.reduced(alpha, (self.space.y * self.scores)[rows])
            grows = (alpha == 0) | ((alpha < inner.ceiling) & (reduced < 0))
            sides = 2 * inner.group + (grows == (inner.sign > 0))
            count = 2 * max(1, len(program.totals))
            share = max(1, (self.width - len(kept)) // count)
            picks = [kept]
            for side in range(count):
                members = np.flatnonzero(sides == side)
                if len(members) > share:
                    members = members[np.argpartition(-violations[members], share)[:share]]
                picks.append(rows[members])
            chosen = np.unique(np.concatenate(picks))
        return chosen[np.argsort(program.group[chosen], kind="stable")]

    def _some(self, rows: Indices) -> Indices:
        return np.random.default_rng(int(rows.sum())).permutation(rows)[: self.width // 2]

    def _kernel_block(self, rows: Indices) -> Floats:
        if not np.array_equal(rows, self._block[0]):
            self._block = rows, self.gram.block(rows, rows)
        return self._block[1]

    def _catch_up(self, rows: Indices, moved: Indices, before: Floats) -> None:
        """Update the scores of `rows` for how α[moved] has changed since it was `before`."""
        change = (self.alpha[moved] - before) * self.space.y[moved]
        if (
            len(rows) == len(moved)
            and np.array_equal(moved, self._block[0])
            and np.isin(rows, moved).all()
        ):
            self.scores[moved] += self._block[1] @ change
        elif change.any():
            self.scores[rows] += self.times(rows, moved[change != 0], change[change != 0])
            if self.space.features is None:
                self.effort += ENTRY_COST * len(rows) * np.count_nonzero(change)

    def _newton_rounds(self) -> Iterations:
        """Solve for the rows in doubt, look at all rows, and repeat while the objective falls."""
        space, program, y = self.space, self.program, self.space.y
        size, objective = self.width, math.inf
        while True:
            violations = self._violations(space.everyone)
            doubtful = int(np.count_nonzero(violations >= 0))
            size = min(space.size, self.largest_block, max(2 * doubtful, size + size // 2))
            free = (self.alpha > 0) & (self.alpha < program.ceiling)
            rows = np.sort(np.argsort(np.where(free, -np.inf, -violations))[:size])
            yield from self._newton_round(rows)
            margins = y * self.scores
            reached = float(self.alpha @ (program.gradient(self.alpha, margins) - program.gain)) / 2
            if size == space.size or not reached < objective - 1e-14 * abs(reached):
                return
            objective = reached

    def _newton_round(self, rows: Indices) -> Iterator[tuple[Indices, Point | None]]:
        space, program, y = self.space, self.program, self.space.y
        inner, system = block_program(space, program, self.alpha, rows)
        Q = system.Q
        whole, least = len(rows) == space.size, (math.inf, self.alpha[rows])
        for alpha, _ in interior_points(inner, system):
            if whole:
                self.alpha = program.feasible(alpha)
                self.scores = y * (Q @ self.alpha)
            else:
                trial = self.alpha.copy()
                trial[rows] = alpha
                alpha = program.feasible(trial)[rows]
                miss = float(inner.violations(alpha, Q @ alpha).max())
                least = min(least, (miss, alpha), key=lambda pair: pair[0])
            yield rows, self._point() if whole else None
            if least[0] <= 16 * self._noise():
                break
        if not whole:
            self.alpha[rows] = least[1]
            self.alpha = program.feasible(self.alpha)
            self.scores = space.function(self.alpha * y).scores
            yield rows, self._point()
