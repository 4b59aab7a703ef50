"""Try solvers and forms in turn. The driver stops us as soon as the checker accepts an answer."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator, Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from svmopt.certificate import check
from svmopt.errors import SolverFailed
from svmopt.formulations.solvers import solvers_for
from svmopt.formulations.stoppable import time_limit
from svmopt.models.model import Model
from svmopt.problems import Problem
from svmopt.solvers.common.budget import Budget
from svmopt.solvers.common.continuation import Iterations, Point, follow, point_from
from svmopt.solvers.common.incumbent import Incumbent
from svmopt.solvers.common.newton import FeatureSystem, block_program, has_few_features
from svmopt.solvers.common.polishing import polish, snapped
from svmopt.solvers.common.program import Program
from svmopt.solvers.common.space import Function
from svmopt.solvers.reference.asking import Asking
from svmopt.solvers.reference.subproblem import Subproblem
from svmopt.support.arrays import Floats, Indices, Mask
from svmopt.support.processes import TimeUp

SMALL_KERNEL, SMALL_LINEAR = 400, 2000  # up to this many rows, CVXPY first gets all, with no guess
MOST_DOUBTFUL_KERNEL, MOST_DOUBTFUL_LINEAR = 5_000, 200_000
SPARE_ROWS = 50  # the least number that look settled, but are left to CVXPY all the same
MOST_ROUNDS = 8
THINNEST_MARGIN = 3e-8  # of the longest row: its square is lost in the rounding of a kernel

Guess = Callable[[], Incumbent]


class Attempts:
    def __init__(self, best: Incumbent, budget: Budget, solver: str | None) -> None:
        self.best, self.space, self.budget = best, best.space, budget
        self.solvers = solvers_for(solver, cone=best.form.penalty.degree != 2)
        self.asking = Asking(budget)
        self.guessed: Incumbent | None = None

    def plain(self) -> Iterator[Indices]:
        """The primal as it is written, with no rescaling, no working set and no polishing."""
        best, kept = self.best, math.inf
        for solver in self.solvers:
            if answer := self._ask(best.problem, "primal", solver, 1.0):
                checked = check(best.problem, *answer, best.tol)
                if checked.certificate.gap <= kept:
                    kept = checked.certificate.gap
                    best.adopt(checked)
                    best.latest = best.primal
            yield self.space.everyone
        self.asking.require_an_answer()

    def helped(self, guess: Guess, *, guess_first: bool) -> Iterator[Indices]:
        """CVXPY on all rows if they are few. Otherwise, or if that fails, on those in doubt."""
        space = self.space
        small = space.size <= (SMALL_LINEAR if has_few_features(space) else SMALL_KERNEL)
        if small and not guess_first:
            whole = self._subproblem(space.everyone, np.zeros(space.size, dtype=bool))
            yield from self._solve(whole, "primal", self.solvers[0], 1.0)
        guessed = self.guessed = guess()
        if self.budget.seconds_left <= 0:
            raise TimeUp
        for solver, form in product(self.solvers, ("primal", "dual")):
            yield from self._rounds(guessed, solver, form)
            if self._beyond_doubles(guessed):
                break
        # With no witness, "infeasible" means only that the margin is too thin for doubles.
        if not self.best.form.is_separation:
            self.asking.require_an_answer()
        # A solver knows nothing of rounding, and may prefer coefficients that cancel.
        self.best.keep(guessed.primal, self.best.dual)
        yield space.everyone

    def in_time(self, attempts: Iterator[Indices]) -> Iterator[Indices]:
        """If time runs out, the engine's guess may be the best answer that there is."""
        try:
            for rows in attempts:
                if self.budget.seconds_left <= 0:
                    break
                yield rows
            else:
                return
        except TimeUp:
            pass
        self.budget.run_out()
        if self.guessed is not None:
            self.best.keep(self.guessed.primal, self.guessed.dual)
        yield self.space.everyone

    def _subproblem(self, *arguments: Any) -> Subproblem:
        with time_limit(self.budget.seconds_left):
            return Subproblem(self.best, *arguments)

    def _beyond_doubles(self, guessed: Incumbent) -> bool:
        """Whether rounding would hide anything that another solver could add."""
        best, space = self.best, self.space
        if best.form.is_separation and math.isinf(best.primal.upper):
            margin = min(best.margin_at_most, guessed.margin_at_most)
            if space.features is None and margin < THINNEST_MARGIN * space.lengths.max():
                best.dual = max(guessed.dual, best.dual, key=lambda dual: dual.lower)
                return True
        if not self.asking.answered:
            return False
        step = best.step(0, space.everyone)
        checked = check(best.problem, step.model, step.dual, best.tol, nudge=True)
        return checked.is_hopeless(best.tol)

    def _rounds(self, guessed: Incumbent, solver: str, form: str) -> Iterator[Indices]:
        """Solve on the rows in doubt, check every row, add the misjudged ones, and repeat."""
        best, primal = self.best, guessed.primal
        function = primal.function.times(primal.factor)
        doubt, inside = self._roles(guessed.dual.factor * guessed.dual.alpha, function)
        for _ in range(MOST_ROUNDS):
            self._require_few(int(doubt.sum()))
            rows = np.flatnonzero(doubt)
            part = self._subproblem(rows, inside & ~doubt, self._stretch(function), primal.upper)
            size = 1.0 if best.form.absolute_gap else primal.upper / part.dual_scale
            found = yield from self._solve(part, form, solver, size if 0 < size < math.inf else 1.0)
            if found is None:
                return
            excess = self._excess(found)
            misjudged = np.where(doubt, 0.0, np.where(inside, excess, -excess))
            if not (misjudged > 0).any():
                return
            worst = np.argsort(-misjudged)[: max(SPARE_ROWS, len(rows) // 2)]
            doubt[worst[misjudged[worst] > 0]] = True

    def _roles(self, alpha: Floats, function: Function) -> tuple[Mask, Mask]:
        """Which rows are in doubt, and which look to be inside the margin at full cost."""
        excess = self._excess(function)
        inside = alpha >= self.best.form.ceiling[self.space.pieces] * (1 - 1e-9)
        doubt = (alpha > 0) & ~inside
        distance = np.where(doubt, np.inf, np.where(inside, -excess, excess))
        doubt[np.argsort(distance)[: max(SPARE_ROWS, int(doubt.sum()) // 10)]] = True
        for side in (self.space.y > 0, self.space.y < 0):  # a bias needs both classes
            doubt[np.where(side, np.abs(excess), np.inf).argmin()] = True
        return doubt, inside

    def _excess(self, function: Function) -> Floats:
        """How far each row is outside the margin, at the function's best bias."""
        best, y = self.best, self.space.y
        level, bias = best.loss(function.scores)
        margins = y * (function.scores + (bias if best.form.fit_bias else 0.0))
        return margins - best.targets + (level if best.form.constraints_only else 0.0)

    def _stretch(self, function: Function) -> float | None:
        reach = math.sqrt(self.space.diagonal.max())
        return function.norm if function.norm * reach > 1e-3 else None

    def _solve(
        self, part: Subproblem, form: str, solver: str, size: float
    ) -> Generator[Indices, None, Function | None]:
        answer = self._ask(part.problem, form, solver, size)
        if answer is None:
            yield part.doubt
            return None
        best, (function, dual) = self.best, part.lift(*answer)
        rho, alpha = point_from(best, self.space.spread(dual), function.norm)
        program = Program.of(best, rho)
        if self.budget.iterations_left > 1 and self.budget.seconds_left > 0:
            start = self._snapped(program, alpha, function)
            yield from follow(
                best, partial(self._polisher, part.doubt), rho, start, most_programs=6
            )
        # An interior point has no zeros, so it is offered only once polishing has failed.
        raw = Point.at(self.space, program, alpha).times(1 / rho)
        best.keep(
            best.judge_function(function, lift=True), best.judge_dual(raw.alpha, raw.function.norm)
        )
        yield part.doubt
        return function

    def _snapped(self, program: Program, alpha: Floats, function: Function) -> Point:
        space, excess = self.space, self._excess(function)
        w = function.w
        if space.form.is_separation and w is not None and function.norm > 0:
            w = w / function.norm**2  # the program's w is the nearest point, of length 1/‖w‖
        slopes = excess + program.ridge * alpha
        return Point.at(space, program, snapped(program, alpha, slopes), w)

    def _polisher(self, doubt: Indices, program: Program, start: Point | None) -> Iterations:
        assert start is not None
        space, alpha = self.space, program.feasible(start.alpha)
        if has_few_features(space) and start.function.w is not None:
            system = FeatureSystem(space.features, space.y)
            for better, w in polish(program, system, alpha, start.function.w, rounds=10):
                yield doubt, Point.at(space, program, better, w)
        elif len(doubt) <= MOST_DOUBTFUL_KERNEL:
            inner, block = block_program(space, program, alpha, doubt)
            for better, _ in polish(inner, block, alpha[doubt], np.empty(0), rounds=10):
                alpha[doubt] = better
                yield doubt, Point.at(space, program, alpha)

    def _ask(
        self, problem: Problem, form: str, solver: str, size: float
    ) -> tuple[Model, Floats] | None:
        stated = self.asking.formulate(problem, form)
        solved = self.asking.solve(stated.objective, stated.constraints.values(), solver, size)
        return stated._read() if solved else None

    def _require_few(self, doubtful: int) -> None:
        most = MOST_DOUBTFUL_KERNEL if self.space.features is None else MOST_DOUBTFUL_LINEAR
        if doubtful > most:
            raise SolverFailed(
                f"{doubtful:,} rows are in doubt, and the reference takes at most {most:,}. "
                "Use the tuned engine, solve(problem), whose answer is certified in the same way."
            )
