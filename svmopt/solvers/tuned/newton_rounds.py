"""Where first-order steps crawl: interior-point steps on all the rows whose role is in doubt."""

from __future__ import annotations

import math
from collections.abc import Generator
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from scipy import linalg

from svmopt.kernels.factor import gram_factor
from svmopt.solvers.common.continuation import Iterations, Point
from svmopt.solvers.common.newton import FeatureSystem, System, block_program, program_on
from svmopt.solvers.common.program import Program
from svmopt.solvers.common.space import Function, Space
from svmopt.solvers.tuned.interior_point import interior_points
from svmopt.support.arrays import Floats, Indices

SKETCH_FROM = 1200  # rows
SKETCH_TARGET, SKETCH_FINISH, FINISH_TARGET = 1e-3, 1e-6, 1e-9  # of a margin

Round: TypeAlias = Generator[tuple[Indices, Point | None], None, Point]


def newton_rounds(
    space: Space, program: Program, point: Point, size: int, largest_block: int
) -> Iterations:
    """Solve for at least `size` rows, look at all, and repeat while the objective falls."""
    objective, doubts = math.inf, _doubts(space, program, point)
    few = max(SKETCH_FROM, 4 * int(np.isposinf(doubts).sum()))
    if _far_from_done(doubts) and min(space.size, largest_block) > few:
        point = yield from _sketches(space, program, point, largest_block)
    while True:
        doubts = _doubts(space, program, point)
        doubtful = int(np.count_nonzero(doubts >= 0))
        size = min(space.size, largest_block, max(2 * doubtful, size + size // 2))
        point = yield from _round(space, program, point, np.sort(np.argsort(-doubts)[:size]))
        gradient = program.gradient(point.alpha, space.y * point.function.scores)
        reached = float(point.alpha @ (gradient - program.gain)) / 2
        if size == space.size or not reached < objective - 1e-14 * abs(reached):
            return
        objective = reached


def finish_in_features(space: Space, program: Program, point: Point) -> Round:
    """For few features: one try at the rows in doubt, if they are a small part of all."""
    doubts = _doubts(space, program, point)
    size = 3 * int((doubts >= 0).sum())
    if not 0 < 4 * size < space.size:
        return point
    rows = np.sort(np.argpartition(-doubts, size)[:size])
    inner = program_on(space, program, point.alpha, rows)
    system = FeatureSystem(space.X[rows], space.y[rows])
    return (yield from _best(space, program, point, rows, inner, system, FINISH_TARGET))


def _doubts(space: Space, program: Program, point: Point) -> Floats:
    """Each row's violation, or infinity for a free one."""
    free = (point.alpha > 0) & (point.alpha < program.ceiling)
    return np.where(free, np.inf, program.violations(point.alpha, space.y * point.function.scores))


def _sketches(space: Space, program: Program, point: Point, largest_block: int) -> Round:
    """A smooth kernel on few features is nearly of low rank. Steps in that rank are cheap, and
    show nearly every row's role.

    The sketch gives only the change in the margins, so its error falls as the changes do.
    """
    ranked = np.argsort(-_doubts(space, program, point))
    basis, L = _basis(space, program, np.sort(ranked[:largest_block]))
    if not 0 < 3 * len(basis) <= min(space.size, largest_block):
        return point
    size, worst = largest_block**2 // len(basis), math.inf  # the memory of one block
    target = SKETCH_FINISH * program.gain.max()
    while True:
        rows = np.sort(ranked[:size])
        features = linalg.solve_triangular(L, space.gram.block(rows, basis).T, lower=True).T
        y, inner = space.y[rows], program.restricted(rows, point.alpha)
        missed = point.function.scores[rows] - features @ (features.T @ (point.alpha[rows] * y))
        inner, system = replace(inner, gain=inner.gain - y * missed), FeatureSystem(features, y)
        point = yield from _best(space, program, point, rows, inner, system, target)
        doubts = _doubts(space, program, point)
        before, worst = worst, doubts[np.isfinite(doubts)].max(initial=0.0)
        if not (_far_from_done(doubts) and worst < before / 2):
            return point
        ranked = np.argsort(-doubts)


def _far_from_done(doubts: Floats) -> bool:
    return bool((doubts >= 0).sum() > 1.2 * np.isposinf(doubts).sum())


def _basis(space: Space, program: Program, block: Indices) -> tuple[Indices, Floats]:
    """Rows of `block` that nearly span the others, and the Cholesky factor of their kernel."""
    ceiling, tallest = float(program.ceiling[block].max()), space.diagonal[block].max()
    blur = SKETCH_TARGET / min(ceiling, 1e12) / (tallest or 1.0)
    L, pivots = gram_factor(space.gram.block(block, block), tol=max(blur, 1e-13))
    return block[pivots], L[pivots, : len(pivots)]


def _round(space: Space, program: Program, point: Point, rows: Indices) -> Round:
    inner, system = block_program(space, program, point.alpha, rows)
    if len(rows) < space.size:
        return (yield from _best(space, program, point, rows, inner, system, 0.0))
    for alpha, _ in interior_points(inner, system):
        alpha = program.feasible(alpha)
        point = Point(alpha, Function(alpha * space.y, space.y * (system.Q @ alpha)))
        yield rows, point
    return point


def _best(
    space: Space,
    program: Program,
    point: Point,
    rows: Indices,
    inner: Program,
    system: System,
    target: float,
) -> Round:
    """Of the interior-point method's answers on `rows`, the one with the least violation."""
    least, best = math.inf, point.alpha
    for alpha, w in interior_points(inner, system):
        trial = point.alpha.copy()
        trial[rows] = alpha
        trial = program.feasible(trial)
        margins = system.margins(trial[rows], w + system.mismatch(trial[rows], w))
        if (miss := float(inner.violations(trial[rows], margins).max())) < least:
            least, best = miss, trial
        yield rows, None
        if least <= max(target, 16 * program.noise(best, space.lengths)):
            break
    point = Point.at(space, program, best)
    yield rows, point
    return point
