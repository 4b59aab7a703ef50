"""The default engine: it chooses a solver for the quadratic program by the shape of the data."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial

from svmopt.arrays import Indices
from svmopt.certificate import Checked
from svmopt.engine.interior import interior_points
from svmopt.numerics.continuation import Iterations, Point, Solver, first_rho, follow, point_from
from svmopt.numerics.incumbent import Incumbent
from svmopt.numerics.newton import FeatureSystem, has_few_features
from svmopt.numerics.polishing import polish
from svmopt.numerics.program import Program
from svmopt.numerics.space import Space
from svmopt.threads import blas_on_one_thread, stepwise

DEFAULT_CACHE_MB = 384
BLOCKS_HELD = 3  # the kernel block, its free rows, and a Cholesky factor


def run(best: Incumbent, cache_mb: float | None, start: Checked | None) -> Iterator[Indices]:
    space = best.space
    largest_block = math.isqrt(int((cache_mb or DEFAULT_CACHE_MB) * 2**20) // (8 * BLOCKS_HELD))
    rho, point = first_rho(space), None
    if start is not None:
        rho, alpha = point_from(best, start.dual, start.model.norm)
        point = Point.at(space, Program.of(best, rho), alpha)
    if has_few_features(space):
        return follow(best, partial(_in_feature_space, space), rho, point)
    from svmopt.engine.decomposition import Decomposition  # Numba loads only if it is needed

    decomposition = Decomposition(space, max(largest_block, 8))
    solver: Solver = decomposition
    if space.features is not None:
        solver = partial(_by_coordinates, space, decomposition)
    # Pair steps spread their own tiles over the cores. Newton steps leave that to BLAS.
    return stepwise(
        follow(best, solver, rho, point),
        lambda: nullcontext() if decomposition.crawling else blas_on_one_thread(),
    )


def _in_feature_space(space: Space, program: Program, start: Point | None) -> Iterations:
    system = FeatureSystem(space.features, space.y)
    # Interior points cannot start warm, but a near start often has the right roles already.
    if start is not None and start.function.w is not None:
        for alpha, w in polish(program, system, program.feasible(start.alpha), start.function.w, 4):
            yield space.everyone, Point.at(space, program, alpha, w)
    for alpha, w in interior_points(program, system):
        yield space.everyone, Point.at(space, program, alpha, w)


def _by_coordinates(
    space: Space, fallback: Solver, program: Program, start: Point | None
) -> Iterations:
    from svmopt.engine.coordinate import coordinate_descent

    point = start
    for point in coordinate_descent(space, program, start):
        yield space.everyone, point
    yield from fallback(program, point)
