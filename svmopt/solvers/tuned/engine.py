"""The default engine: it chooses solvers for the quadratic program by the shape of the data.

- A kernel: decomposition, then Newton rounds if that crawls.
- Linear with many features: coordinate descent, then as for a kernel.
- Linear with few features: interior-point steps, after coordinate descent on many rows with losses.
  Along a path over C, proximal Newton steps come first.
"""

from __future__ import annotations

import math
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import TYPE_CHECKING, Any

from scipy import sparse

from svmopt.certificate import Checked
from svmopt.solvers.common.continuation import (
    Iterations,
    Point,
    Solver,
    first_rho,
    follow,
    point_from,
)
from svmopt.solvers.common.incumbent import Incumbent
from svmopt.solvers.common.newton import FeatureSystem, has_few_features
from svmopt.solvers.common.polishing import polish
from svmopt.solvers.common.program import Program
from svmopt.solvers.common.space import Space
from svmopt.solvers.tuned.duplicate_rows import Merged
from svmopt.solvers.tuned.interior_point import interior_points
from svmopt.solvers.tuned.newton_rounds import finish_in_features
from svmopt.support.arrays import Floats, Indices
from svmopt.support.threads import blas_on_one_thread, stepwise

if TYPE_CHECKING:
    from svmopt.solvers.tuned.decomposition import Decomposition
    from svmopt.solvers.tuned.proximal_newton import ProximalNewton

DEFAULT_CACHE_MB = 384
SMALL = 2e6  # rows · features²: below this, loading compiled code costs more than it saves
TINY = 1e5  # and below this, judging an interior-point step costs as much as taking it
FEW_ROWS = 128
SLOW_FROM = 16  # rounds of coordinate descent; at each doubling, Newton steps try to finish

# On so many rows, scores may be in single precision, and flatter the gap by a few per cent.
# One more round costs far less than a second check.
ROUGH_FROM, CAUTION = 2000, 0.9

# Rough costs, in the unit in which a solve by proximal Newton steps costs the features cubed.
PROXIMAL_OVERHEAD = 5e6
ROW_COST, DENSE_COST, SPARSE_COST = 40, 2, 8  # in a round of coordinate descent: a row, an entry
SLOW_COST = 4  # times as much, once it has needed Newton steps to finish


def run(best: Incumbent, cache_mb: float | None, start: Checked | None) -> Iterator[Indices]:
    rho, point = first_rho(best.space), None
    if start is not None:
        rho, alpha = point_from(best, start.dual, start.model.norm)
        point = Point.at(best.space, Program.of(best, rho), alpha)
    engine = Engine(best.space, best.tol, cache_mb)
    for rows in engine.run(best, rho, point):
        if best.is_due:  # the checker is next, and can use that memory
            engine.drop_cache()
        yield rows


class Engine:
    """What it sets up for a Space serves every program on that Space. Numba loads if needed."""

    def __init__(self, space: Space, tol: float, cache_mb: float | None) -> None:
        self.space, self.tol = space, tol
        self.cache_bytes = int((cache_mb or DEFAULT_CACHE_MB) * 2**20)
        self.by_coordinates = space.features is not None
        self._step_cost = space.size * max(space.X.shape[1], 10) ** 2
        if has_few_features(space):
            large = self._step_cost > SMALL
            self.by_coordinates = large and space.form.is_penalised
        self._decomposition: Decomposition | None = None
        self._rounds = 0  # of coordinate descent, in its last solve

    def run(self, best: Incumbent, rho: float, start: Point | None) -> Iterator[Indices]:
        self._best = best
        return stepwise(follow(best, self._solve, rho, start), self._threads)

    def resume(self, best: Incumbent, alpha: Floats, w: Floats | None) -> Iterator[Indices]:
        """Solve one more program, with ρ = 1, from guesses at its α and, if it is linear, its w."""
        self._best = best

        def solve(program: Program, _: Point | None) -> Iterations:
            if self.space.features is None:
                return self._resume_kernel(program, alpha)
            return self._resume_linear(program, alpha, w)

        return stepwise(follow(best, solve, 1.0, None), self._threads)

    def drop_cache(self) -> None:
        if self._decomposition is not None:
            self._decomposition.scores.free_memory()

    def _resume_kernel(self, program: Program, alpha: Floats) -> Iterations:
        decomposition, guess = self._decomposition, self._merged.multipliers(alpha)
        assert decomposition is not None
        self._take_care()
        return self._merged.around(lambda part, _: decomposition.resume(part, guess))(program, None)

    def _resume_linear(self, program: Program, alpha: Floats, w: Floats | None) -> Iterations:
        space = self.space
        if self._proximal_steps_pay(program):
            for point in self._proximal(program, Point.at(space, program, alpha, w)):
                yield space.everyone, point
        yield from self._solve(program, Point.at(space, program, alpha))

    def _proximal_steps_pay(self, program: Program) -> bool:
        """Whether they should cost less than the last solve by coordinate descent did."""
        if not has_few_features(self.space) or program.ridge.any():
            return False
        X = self.space.X
        entries = SPARSE_COST * X.nnz if sparse.issparse(X) else DENSE_COST * X.size
        rounds = self._rounds * (SLOW_COST if self._rounds >= SLOW_FROM else 1)
        descent = rounds * (ROW_COST * X.shape[0] + entries)
        return bool(X.shape[1] ** 3 + PROXIMAL_OVERHEAD < descent)

    def _threads(self) -> AbstractContextManager[Any]:
        """First-order steps spread their own tiles over the cores. Newton steps use BLAS's."""
        if self.space.size <= FEW_ROWS and self._step_cost <= TINY:
            return (
                nullcontext()
            )  # there is one tile, and holding BLAS would cost more than it saves
        if has_few_features(self.space):
            by_newton = not self.by_coordinates
        else:
            by_newton = self._decomposition is not None and self._decomposition.crawling
        return nullcontext() if by_newton else blas_on_one_thread()

    def _solve(self, program: Program, start: Point | None) -> Iterations:
        space, few = self.space, has_few_features(self.space)
        if self.by_coordinates:
            from svmopt.solvers.tuned.coordinate_descent import coordinate_descent

            points = coordinate_descent(space, program, start)
            for rounds, start in enumerate(points, 1):
                self._rounds = rounds
                yield space.everyone, start
                if few and rounds >= SLOW_FROM and rounds.bit_count() == 1:
                    yield from finish_in_features(space, program, start)
            self.by_coordinates = False  # it crawls on this data
        if not few:
            self._take_care()
        yield from (self._in_feature_space if few else self._by_decomposition)(program, start)

    def _take_care(self) -> None:
        if self.space.size > ROUGH_FROM:
            self._best.caution = min(self._best.caution, CAUTION)

    def _in_feature_space(self, program: Program, start: Point | None) -> Iterations:
        space, system = self.space, FeatureSystem(self.space.features, self.space.y)
        # Interior points cannot start warm, but a near start often has the right roles already.
        if start is not None and (w := start.function.w) is not None:
            for alpha, better in polish(program, system, program.feasible(start.alpha), w, 4):
                yield space.everyone, Point.at(space, program, alpha, better)
        quiet_above = 10 * self.tol if self._step_cost <= TINY else math.inf
        for alpha, w in interior_points(program, system, quiet_above):
            yield space.everyone, Point.at(space, program, alpha, w)

    @cached_property
    def _proximal(self) -> ProximalNewton:
        from svmopt.solvers.tuned.proximal_newton import ProximalNewton

        return ProximalNewton(self.space, self.tol)

    @cached_property
    def _merged(self) -> Merged:
        return Merged(self.space)

    @cached_property
    def _by_decomposition(self) -> Solver:
        from svmopt.solvers.tuned.decomposition import Decomposition

        engine = weakref.proxy(self)  # a cycle would keep the kernel cache alive after the solve
        self._decomposition = Decomposition(
            self._merged.space, self.tol, self.cache_bytes, lambda: not engine._best.overruled
        )
        return self._merged.around(self._decomposition)
