"""Decomposition: solve the program on a thousand rows at a time, with the rest held still.

Of the kernel matrix, only a cache of columns is ever stored. The cost is in keeping the other
rows' scores current, so rows that rest firmly on a bound are set aside, and brought up to date
later in one product. A first solve on a sample shows which rows those are.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from svmopt.solvers.common.continuation import Iterations, Point, needs_search
from svmopt.solvers.common.program import Program
from svmopt.solvers.common.space import Function, Space
from svmopt.solvers.tuned.inner_loops import pair_steps, single_steps, survey
from svmopt.solvers.tuned.newton_rounds import newton_rounds
from svmopt.solvers.tuned.scores import Scores
from svmopt.solvers.tuned.shrinking import StaleScores
from svmopt.support.arrays import Floats, Indices, Mask

WORKING_SET = 1024
STEPS_A_ROW = 20  # pair steps in one round, for each row of the working set
ROUNDS_UNSEEN = 100  # before the rows that were set aside are looked at again
SAMPLE_SHRINK = 4
SAMPLE_TARGET = 0.2  # the violation, in margins, at which a sample is solved well enough
RESUME_TARGET = 0.05  # and the rows that were near the margin at the last C
IN_PLAY = 2  # rows kept, for each one that is free or pulls away from its bound
CROWDED = 3  # with a support vector in so many rows, the rounds will need whole columns
ROUND_GAIN, INNER_GAIN = 10, 16  # how far a round, and the rows in play, cut the worst violation
BLOCKS_HELD = 3  # by a Newton round: the kernel block, its free rows, and a Cholesky factor

# Errors of single precision, as shares of the worst violation: in a score, at which it is worked
# out anew; and from one round, at which the rounds go over to double precision.
TOO_BLURRED, DELICATE = 1 / 4, 1 / 100
COARSE = 1 / 10  # of a margin: the error below which rows that were set aside catch up roughly
DOUBT = 100  # times the guessed errors, which are looked into once the checker turns an answer down
WORTH_MEASURING = 1024  # blurred scores, from which a few are first checked against doubles

# Rough costs, in one unit, for choosing between the methods. Counting work in place of timing it
# keeps the answer the same from run to run.
STEP_COST, ENTRY_COST, NEWTON_COST, NEWTON_OVERHEAD = 2.0, 3.0, 0.25, 5e6
NEWTON_ROUNDS = 8  # each ends by scoring every row anew


class _View(NamedTuple):
    """How some rows stand before a pass over them."""

    rows: Indices
    violations: Floats  # how hard each multiplier pulls away from where it is
    sides: Indices  # its equality, and the way in which it pulls
    worst: float
    in_play: Mask  # the rows that may move soon
    narrows: bool  # those are so few that they are worth settling first, by themselves
    blur: float  # about how far single precision could move a score
    coarse: bool  # that is a small part of a margin


class Decomposition:
    """`tol` is the gap that is wanted, and `cache_bytes` the memory for kernel values.

    `trusted` says whether the checker has yet to turn an answer down.
    """

    def __init__(
        self, space: Space, tol: float, cache_bytes: int, trusted: Callable[[], bool]
    ) -> None:
        self.space, self.tol, self.trusted = space, tol, trusted
        self.largest_block = max(math.isqrt(cache_bytes // (8 * BLOCKS_HELD)), 8)
        self.width = min(WORKING_SET, self.largest_block, space.size)
        # A root search reads ‖w‖ off the scores, to more digits than single precision has.
        self.searching = needs_search(space.form)
        self.scores = Scores(space, cache_bytes, allow_single=not self.searching)
        self.stale, self.alpha = StaleScores(self.scores), np.zeros(space.size)
        self.shown: Floats | None = None  # the coefficients of the last point that we yielded
        self.sampling = self.crawling = self.delicate = self.measured = self.doubted = False

    def __call__(self, program: Program, start: Point | None) -> Iterations:
        self._begin(program)
        order = self._start_cold() if start is None else None
        if start is not None:
            self._move_to(start)
        yield self.working, self._point()
        if order is not None:
            self.sampling = True
            yield from self._sample(order)
            self.sampling = False
        yield from self._finish()

    def _start_cold(self) -> Indices:
        """Take a feasible point, and return the order in which pieces join the sample."""
        space, program, rng = self.space, self.program, self.rng
        form, alpha = space.form, np.zeros(space.size)
        if form.has_quotas and form.pairs_cancel:  # equal multipliers on a row's pieces: v = 0
            share = program.totals.sum() / program.ceiling.sum()
            alpha = program.ceiling * (rng.random(form.X.shape[0]) < share)[space.rows]
        self.alpha = program.feasible(alpha)
        self.scores.values[:] = 0
        self.scores.add(space.everyone, space.everyone, self.coef, roughly=form.has_quotas)
        if not form.one_piece_a_row:  # a row's pieces join together
            return np.argsort(rng.permutation(form.X.shape[0])[space.rows], kind="stable")
        order = rng.permutation(space.size)
        return order[np.argsort(self.alpha[order] == 0, kind="stable")]

    def resume(self, program: Program, alpha: Floats) -> Iterations:
        """Go on from the last program, whose scores we have, with a guess at this one's α.

        A guess throws the scores about far more than the answer will. So settle the rows that were
        near the margin first, and only then see which others have moved.
        """
        everyone, before = self.space.everyone, self.coef
        if self.shown is None or not np.array_equal(before, self.shown):  # cut short in a round
            self.stale.groups.clear()
            self.scores.refresh(everyone, before)
        near = self._in_play(everyone, self._survey(everyone)[0], math.inf)
        near |= not near.any()  # all rows may tie
        self._begin(program)
        self.alpha = program.feasible(alpha)
        self.stale.add(np.flatnonzero(~self.stale.mask()), before)
        self.stale.update(near, self.coef, roughly=True)
        if not near.all():
            yield from self._settle(everyone[near], RESUME_TARGET)
            self._let_lag(np.empty(0, dtype=np.intp), before, roughly=True)
        yield self.working, self._point()
        yield from self._finish()

    @property
    def coef(self) -> Floats:
        return self.alpha * self.space.y

    def _begin(self, program: Program) -> None:
        self.program, self.effort, self.milestone = program, 0.0, math.inf
        self.sampling = self.crawling = self.delicate = self.measured = self.doubted = False
        self.working: Indices = np.empty(0, dtype=np.intp)
        self.rng = np.random.default_rng(0)

    def _move_to(self, start: Point) -> None:
        self.alpha = self.program.feasible(start.alpha)
        if self.space.features is not None:  # a linear solver's w may be a little off v(α)
            self.scores.values = self.space.function(self.coef).scores
        else:
            self.scores.values = start.function.scores.copy()  # no less rough than we left them

    def _finish(self) -> Iterations:
        yield from self._settle_all()
        if self.crawling:
            self.scores.free_memory()
            self.scores.refresh(np.flatnonzero(self.scores.errors), self.coef)
            sizes = self.width, self.largest_block
            yield from newton_rounds(self.space, self.program, self._point(), *sizes)

    def _let_lag(self, rows: Indices, before: Floats, *, roughly: bool) -> None:
        """Those `rows` that are not stale have the scores of `before`. Update what may matter."""
        self.stale.add(rows[~self.stale.mask()[rows]], before)
        distances = np.zeros(self.space.size)
        if self.space.features is None and not self.searching and self.trusted():
            self.stale.update(self.alpha > 0, self.coef, roughly=roughly)
            distances = -self._survey(self.space.everyone)[0]
        self.stale.update_near(distances, self.coef, roughly=roughly)
        if self.space.features is None:
            current = np.count_nonzero(~self.stale.mask()[rows])
            self.effort += ENTRY_COST * current * np.count_nonzero(self.coef - before)

    def _point(self) -> Point:
        self.shown = self.coef
        return Point(self.alpha.copy(), Function(self.coef, self.scores.values.copy()))

    def _survey(self, rows: Indices) -> tuple[Floats, Indices]:
        p, y = self.program, self.space.y
        terms = p.gain, p.ceiling, p.ridge, p.sign
        scores, sides = self.scores.values, np.empty(len(rows), dtype=np.intp)
        return survey(rows, y, scores, self.alpha, terms, p.group, len(p.totals), sides), sides

    def _sharp_survey(self, rows: Indices) -> tuple[Floats, Indices]:
        """`_survey`, after refreshing the scores whose errors could hide a violation."""
        while self.scores.single:
            violations, sides = self._survey(rows)
            errors = self.scores.capped_errors(self.alpha)[rows]
            if not (self.doubted or self.trusted()):
                errors, self.doubted, self.measured = DOUBT * self.scores.errors[rows], True, True
            worst, in_doubt = max(violations.max(), 0.0), violations > -errors
            if not (in_doubt & (errors > TOO_BLURRED * worst)).any():
                return violations, sides
            blurred = np.zeros(self.space.size, dtype=bool)
            blurred[rows] = in_doubt & (errors > TOO_BLURRED / 8 * worst)  # and those soon to be
            self.stale.update(blurred, self.coef, roughly=True)
            if not self.measured and np.count_nonzero(blurred) > WORTH_MEASURING:
                self.scores.measure_errors(np.flatnonzero(blurred), self.coef)
                self.measured = True
            else:
                self.scores.refresh(np.flatnonzero(blurred), self.coef)
        return self._survey(rows)

    def _unit(self) -> float:
        """The size of a margin, in the units of the gradient."""
        return float(np.abs(self.program.gain).max()) or self._square() / (self.alpha.sum() or 1.0)

    def _square(self) -> float:
        return float(self.coef @ self.scores.values)

    def _sample(self, shuffled: Indices) -> Iterations:
        """Solve roughly on the first part of `shuffled`, and update the rest."""
        sample, rest = np.split(shuffled, [len(shuffled) // SAMPLE_SHRINK])
        if len(sample) <= self.width:
            return
        before = self.alpha[sample]
        yield from self._sample(sample)
        yield from self._settle(np.sort(sample), 0.0)
        support = int(np.count_nonzero(self.alpha[sample]))
        if self.space.features is None and CROWDED * support > len(sample):
            self.scores.keep_columns(
                np.sort(shuffled), np.zeros(len(shuffled)), support, roughly=True
            )
            self.scores.admit(sample[self.alpha[sample] != before])
        self._catch_up(np.sort(rest), sample, before, roughly=True)

    def _settle_all(self) -> Iterations:
        """Work on all rows until no more can be gained, and show a point after each pass."""
        rows = self.space.everyone
        while True:
            view = self._view(rows)
            spent = self._is_spent(view)
            if self.stale.groups:
                # Only a pass that narrows to the rows in play can do without the others' scores.
                need_all = spent or not view.narrows or not self.trusted()
                self.stale.update(view.in_play | need_all, self.coef, roughly=view.coarse)
                if need_all:
                    continue
            if spent:
                return
            if view.narrows:
                before = self.coef
                yield from self._settle(rows[view.in_play], view.worst / INNER_GAIN)
                self._let_lag(rows[~view.in_play], before, roughly=view.coarse)
            else:
                self._round(view)
            if self.scores.single:
                self._sharp_survey(rows)  # or the point could look better than it is
            yield self.working, self._point()

    def _settle(self, rows: Indices, target: float) -> Iterations:
        """Bring the violations on some rows down to `target`, keeping only their scores current."""
        for passes in range(ROUNDS_UNSEEN):
            view = self._view(rows)
            if view.worst <= max(target, SAMPLE_TARGET * self._unit() if self.sampling else 0.0):
                return
            if (passes and self._near_enough(view)) or self._is_spent(view):
                return
            if view.narrows:
                before = self.alpha[rows]
                yield from self._settle(rows[view.in_play], max(target, view.worst / INNER_GAIN))
                self._catch_up(rows[~view.in_play], rows, before, roughly=view.coarse)
            else:
                self._round(view)
            yield self.working, None

    def _view(self, rows: Indices) -> _View:
        violations, sides = self._sharp_survey(rows)
        worst, blur = float(violations.max()), self.scores.blur(self.alpha)
        in_play = self._in_play(rows, violations, worst)
        narrows = len(rows) > 2 * self.width and 2 * np.count_nonzero(in_play) < len(rows)
        coarse = blur < COARSE * self._unit()
        return _View(rows, violations, sides, worst, in_play, bool(narrows), blur, coarse)

    def _is_spent(self, view: _View) -> bool:
        """Whether only rounding is left, or Newton steps would now do better."""
        noise = self.program.noise(self.alpha, self.space.lengths)
        return view.worst <= noise or self._crawls(view.violations)

    def _near_enough(self, view: _View) -> bool:
        """Whether what these rows add to the duality gap is within tol: then it is time to look."""
        program, pulling = self.program, view.violations > 0
        rows, rising = view.rows[pulling], view.sides[pulling] % 2 == 1
        alpha = self.alpha[rows]
        room = np.where(rising == (program.sign[rows] > 0), program.ceiling[rows] - alpha, alpha)
        objective = float(program.gain @ self.alpha) - self._square() / 2
        return bool(view.violations[pulling] @ room < self.tol * objective)

    def _in_play(self, rows: Indices, violations: Floats, worst: float) -> Mask:
        count = IN_PLAY * int(np.count_nonzero(violations >= 0)) + self.width
        if count >= len(rows):
            return violations > -worst
        return violations > max(-worst, np.partition(violations, -count - 1)[-count - 1])

    def _crawls(self, violations: Floats) -> bool:
        """Whether the pair steps have spent, on one digit, what interior-point steps would cost."""
        worst = float(violations.max())
        if worst < self.milestone / 10:
            self.effort, self.milestone = 0.0, worst
        doubtful = int(np.count_nonzero(violations >= 0))
        size = min(self.space.size, max(2 * doubtful, self.width), self.largest_block)
        support = 0 if self.space.features is not None else int(np.count_nonzero(self.alpha))
        rescoring = NEWTON_ROUNDS * ENTRY_COST * self.space.size * support
        overdue = self.effort / (NEWTON_COST * size**3 + NEWTON_OVERHEAD + rescoring)
        # Many violators may be only a sign that the solve is young.
        if overdue > (1 if doubtful <= self.largest_block else 8):
            free = np.count_nonzero((self.alpha > 0) & (self.alpha < self.program.ceiling))
            self.crawling |= bool(free < self.largest_block)
        return self.crawling

    def _round(self, view: _View) -> None:
        """Solve the program on one working set."""
        program, y, rows, violations = self.program, self.space.y, view.rows, view.violations
        roughly = view.worst > view.blur or not self.delicate
        working = self.working = self._choose(rows, violations, view.sides)
        sign, before = program.sign[working], self.alpha[working]
        cached = False
        if self.space.features is None or len(working) == len(rows):
            cached = self.scores.keep_columns(rows, violations, self.width, roughly=roughly)
        H = self.scores.block(working, roughly=roughly)
        # In x = sign·α, each equality is a plain sum.
        flips, ridge = sign * y[working], program.ridge[working]
        if (flips < 0).any():
            H *= flips
            H *= flips[:, None]
        if ridge.any():
            H = H.astype(float, copy=False)  # a ridge may be beyond single precision
            H.flat[:: len(H) + 1] += ridge
        force = (
            sign * (program.gain[working] - ridge * before) - flips * self.scores.values[working]
        )
        x, ends = sign * before, sign * program.ceiling[working]
        low, high = np.minimum(ends, 0.0), np.maximum(ends, 0.0)
        target = violations.max() / (1000 if len(working) == len(rows) else ROUND_GAIN)
        target = max(target, program.noise(self.alpha, self.space.lengths) / 2)
        if len(program.totals):
            starts = np.searchsorted(program.group[working], np.arange(len(program.totals) + 1))
            steps = pair_steps(H, x, force, low, high, starts, target, STEPS_A_ROW * self.width)
        else:
            steps = single_steps(H, x, force, low, high, target, STEPS_A_ROW * self.width)
        self.alpha[working] = np.abs(x)
        if cached:
            change = (np.abs(x) - before) * y[working]
            self.scores.admit(working[change != 0])
            self.scores.add(rows, working, change, roughly=roughly)
            self.effort += len(rows) * len(working)
        else:
            self._catch_up(rows, working, before, roughly=roughly)
        self.effort += STEP_COST * steps * len(working) + ENTRY_COST * len(working) ** 2 + 2e5
        # Long steps for small violations would blur the scores as fast as we refresh them.
        if view.worst <= view.blur:
            self.delicate |= self.scores.blur(np.abs(x) - before) > DELICATE * view.worst

    def _choose(self, rows: Indices, violations: Floats, sides: Indices) -> Indices:
        """The last set's free rows, and the worst violators on each side of each equality.

        Few free rows mean a smooth kernel. Then the worst lie close together, and a few steps
        relieve them all and overshoot elsewhere. So while there are many, they are drawn at random.
        """
        program, chosen = self.program, rows
        if len(rows) > self.width:
            last = self.working[rows[np.searchsorted(rows[:-1], self.working)] == self.working]
            free = last[(self.alpha[last] > 0) & (self.alpha[last] < program.ceiling[last])]
            picks = [self.rng.permutation(free)[: self.width // 2]]
            pulling = np.flatnonzero(violations > 0)
            scatter = len(pulling) > 2 * self.width and 4 * len(free) < self.width
            count = 2 * max(1, len(program.totals))
            share = max(1, (self.width - len(picks[0])) // count)
            for side in range(count):
                members = pulling[sides[pulling] == side]
                if len(members) < share:
                    members = np.flatnonzero(sides == side)
                elif scatter:
                    members = self.rng.choice(members, share, replace=False)
                if len(members) > share:
                    members = members[np.argpartition(-violations[members], share)[:share]]
                picks.append(rows[members])
            chosen = np.unique(np.concatenate(picks))
        return chosen[np.argsort(program.group[chosen], kind="stable")]

    def _catch_up(self, rows: Indices, moved: Indices, before: Floats, *, roughly: bool) -> None:
        """Update the scores of `rows` for how α[moved] has changed since it was `before`."""
        change = (self.alpha[moved] - before) * self.space.y[moved]
        self.scores.add(rows, moved, change, roughly=roughly)
        if self.space.features is None:
            self.effort += ENTRY_COST * len(rows) * np.count_nonzero(change)
