"""Solve any of the four problems with a solver for the one quadratic program.

The program minimises ½‖w‖² + ρ·loss(w). That is the norm penalty's answer at the ρ for which
‖w‖ = ρ, and the answer to C.1 or D.1 at the ρ for which ‖w‖ = R. Other problems take ρ = 1.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from svmopt.problems import Problem, SoftMargin, SparseProblem
from svmopt.solvers.common.incumbent import Incumbent
from svmopt.solvers.common.program import Program
from svmopt.solvers.common.space import Function, Space
from svmopt.support.arrays import Floats, Indices


@dataclass(frozen=True)
class Point:
    """A feasible α, and its function v(α). A linear solver's w may be a little off v(α)."""

    alpha: Floats
    function: Function

    @staticmethod
    def at(space: Space, program: Program, alpha: Floats, w: Floats | None = None) -> Point:
        alpha = program.feasible(alpha)
        return Point(alpha, space.function(alpha * space.y, w))

    def times(self, factor: float) -> Point:
        return Point(factor * self.alpha, self.function.times(factor))

    def swept(self) -> Point:
        """Without the dust that a step leaves when it ends one rounding short of zero."""
        kept = self.alpha > 4 * np.finfo(float).eps * self.alpha.max()
        return Point(kept * self.alpha, replace(self.function, coef=kept * self.function.coef))


# Each iteration gives the rows that it worked on, and a Point if it has one to show.
Iterations: TypeAlias = Iterator[tuple[Indices, Point | None]]
Solver: TypeAlias = Callable[[Program, Point | None], Iterations]


def needs_search(problem: Problem) -> bool:
    normed = isinstance(problem, SoftMargin) and problem.penalty == "norm"
    return normed or isinstance(problem, SparseProblem)


def first_rho(space: Space) -> float:
    problem = space.problem
    if isinstance(problem, SparseProblem):
        return problem.radius**2 or 1.0  # exact for a hard-margin teacher
    if not (isinstance(problem, SoftMargin) and problem.penalty == "norm"):
        return 1.0
    # A margin of 1 takes a norm of at least 1/r, but no norm is worth more than the loss at w = 0.
    return min(1 / math.sqrt(space.diagonal.max() or 1.0), float(problem.costs.sum()))


def point_from(incumbent: Incumbent, dual: Floats, norm: float) -> tuple[float, Floats]:
    """The ρ and the program's α that go with a dual point of the problem and a model's ‖w‖."""
    space, problem = incumbent.space, incumbent.problem
    alpha = np.maximum(dual[space.rows], 0.0)
    if isinstance(problem, SoftMargin):
        rho = (norm or 1e-6 * first_rho(space)) if needs_search(problem) else 1.0
        return rho, rho * alpha
    p = Program.of(incumbent).feasible(alpha)
    if not needs_search(problem):
        return 1.0, p
    v_norm = space.function(p * space.y).norm
    largest = 1e9 * first_rho(space)  # the ball is slack, and any large ρ will do
    rho = min(norm / v_norm, largest) if norm > 0 and v_norm > 0 else first_rho(space)
    return rho, rho * p


def follow(
    incumbent: Incumbent, solver: Solver, rho: float, start: Point | None, most_programs: int = 60
) -> Iterator[Indices]:
    """Run `solver` on one program after another, offering every point to the incumbent."""
    problem = incumbent.problem
    if not needs_search(problem):
        for rows, point in solver(Program.of(incumbent), start):
            if point is not None:
                _offer(incumbent, point, 1.0)
            yield rows
        return
    search = _Search(problem.radius if isinstance(problem, SparseProblem) else None)

    def norm(point: Point) -> float:
        """Aim inside the ball by what rounding could hide: projecting back would cost far more."""
        return incumbent.norm_at_most(point.function) if search.radius else point.function.norm

    for _ in range(most_programs):
        program, least_gap = Program.of(incumbent, rho), math.inf
        for rows, point in solver(program, start):
            if point is not None:
                point = point.swept()
                gap = _program_gap(incumbent, program, point, rho, _offer(incumbent, point, rho))
                if gap < least_gap:
                    start, least_gap = point, gap
            yield rows
            # ‖w − w*‖² ≤ 2·gap, so by now it is clear on which side of the root ρ lies.
            if start and 2 * least_gap <= np.square(search.miss(rho, norm(start)) / 4):
                break
        following = None if start is None else search.following(rho, norm(start))
        if start is None or following is None:
            return
        start, rho = start.times(following / rho), following


def _offer(incumbent: Incumbent, point: Point, rho: float) -> float:
    """Returns ‖v(α)‖."""
    features, function = incumbent.space.features, point.function
    v_norm = (
        function.norm if features is None else float(np.linalg.norm(features.T @ function.coef))
    )
    incumbent.keep(
        incumbent.judge_function(function, lift=True),
        incumbent.judge_dual(point.alpha / rho, v_norm / rho),
        together=features is None and not needs_search(incumbent.problem),
    )
    return v_norm


def _program_gap(
    incumbent: Incumbent, program: Program, point: Point, rho: float, v_norm: float
) -> float:
    loss = incumbent.loss(point.function.scores)[0]
    primal = point.function.norm**2 / 2 + rho * loss
    return abs(primal - (float(program.gain @ point.alpha) - v_norm**2 / 2))


class _Search:
    """A secant search for ρ, kept inside its bracket.

    While no row changes its role, w is affine in ρ with orthogonal parts, so ‖w‖² is linear in ρ².
    In those coordinates the secant is exact as soon as two points share their roles.
    """

    def __init__(self, radius: float | None) -> None:
        self.radius = radius
        self.low, self.high = 0.0, math.inf
        self.last: tuple[float, float] | None = None
        self.widths = [math.inf, math.inf]

    def miss(self, rho: float, norm: float) -> float:
        """Positive where ρ is too small."""
        return norm - rho if self.radius is None else self.radius - norm

    def following(self, rho: float, norm: float) -> float | None:
        miss = self.miss(rho, norm)
        self.low, self.high = (rho, self.high) if miss > 0 else (self.low, rho)
        if abs(miss) <= 1e-15 * norm or self.high <= self.low * (1 + 1e-15):
            return None
        here = rho * rho, miss * (norm + (rho if self.radius is None else self.radius))
        secant = math.nan
        if self.last is not None and self.last[1] != here[1]:
            root = here[0] - here[1] * (here[0] - self.last[0]) / (here[1] - self.last[1])
            secant = math.sqrt(root) if root > 0 else math.nan
        self.last = here
        if self.low > 0 and self.high < math.inf:
            self.widths.append(math.log(self.high / self.low))
            slow = self.widths[-1] > self.widths[-3] / 2 and len(self.widths) % 2
            inside = self.low < secant < self.high
            return secant if inside and not slow else math.sqrt(self.low * self.high)
        if miss > 0:
            return min(secant, 30 * rho) if secant > rho else self._stride(rho, norm)
        return max(secant, rho / 30) if secant < rho else self._stride(rho, norm)

    def _stride(self, rho: float, norm: float) -> float:
        """With no secant to follow, go past the step that ‖w‖/ρ, which only falls, makes safe."""
        ratio = norm / rho if self.radius is None else self.radius / max(norm, 1e-300)
        if len(self.widths) == 2:
            self.widths.append(math.inf)
            return rho * min(max(ratio, 0.1), 10.0) ** 2
        return rho * (10.0 if ratio > 1 else 0.1)
