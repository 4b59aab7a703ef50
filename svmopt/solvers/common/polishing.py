"""From a nearly optimal point to the exact one, by solving for the multipliers that are free.

Once it is known which multipliers are zero, free and at their ceiling, the optimality conditions
are linear. This also turns an interior point, which has no zeros, into a sparse one.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from svmopt.solvers.common.newton import System
from svmopt.solvers.common.program import Program
from svmopt.support.arrays import Floats, Indices, Mask

REFINEMENTS = 6


def polish(
    program: Program, system: System, alpha: Floats, w: Floats, rounds: int
) -> Iterator[tuple[Floats, Floats]]:
    """Yield (α, w) for the roles that `alpha` shows, then for corrected roles, `rounds` at most.

    Nothing here is sure to improve, and α may leave its bounds: the caller judges each answer.
    """
    free, seen = (alpha > 0) & (alpha < program.ceiling), set()
    for _ in range(rounds):
        roles = free.tobytes() + (alpha > 0).tobytes()
        if roles in seen:
            return
        seen.add(roles)
        alpha, w = _solve_for(program, system, alpha, w, np.flatnonzero(free))
        if not (np.isfinite(alpha).all() and np.isfinite(w).all()):
            return
        yield alpha, w
        free = _corrected(program, alpha, system.margins(alpha, w), free)
        alpha = np.clip(alpha, 0.0, program.ceiling)


def snapped(program: Program, alpha: Floats, gradient: Floats) -> Floats:
    """Move to its bound each multiplier that is nearer to it than its row is to the margin.

    `gradient` must include the bias, and be in units of the margin.
    """
    size = np.minimum(alpha.max(), program.ceiling)
    at_ceiling = program.ceiling - alpha < -gradient * size
    return np.where(alpha < gradient * size, 0.0, np.where(at_ceiling, program.ceiling, alpha))


def _solve_for(
    program: Program, system: System, alpha: Floats, w: Floats, free: Indices
) -> tuple[Floats, Floats]:
    alpha = alpha.copy()
    if not len(free):
        return alpha, w + system.mismatch(alpha, w)
    # With more free rows than their rank the solution is not unique. A small proximal term picks
    # the one nearest the start, and repeating the step removes its bias.
    E = program.equalities[free]
    scale = max(np.abs(program.gain).max(), np.abs(system.margins(alpha, w)[free]).max())
    size = np.maximum(alpha[free], 1e-3 * (alpha[free].max() or alpha.max() or 1.0))
    proximal = 1e-9 * (scale or 1.0) / size
    solve = system.restricted(free).factorise(program.ridge[free] + proximal, E)
    level, last = np.zeros(E.shape[1]), np.inf
    for refinement in range(REFINEMENTS):
        residual = -program.gradient(alpha, system.margins(alpha, w))[free] - E @ level
        if refinement > 1 and not np.abs(residual).max() < last / 2:
            break
        last = np.abs(residual).max()
        imbalance = program.totals - alpha @ program.equalities
        da, dw, dl = solve(residual, system.mismatch(alpha, w), imbalance)
        alpha[free] += da
        w, level = w + dw, level + dl
    return alpha, w


def _corrected(program: Program, alpha: Floats, margins: Floats, free: Mask) -> Mask:
    """Fix the free rows that left their bounds. If none did, free the fixed rows that pull away."""
    inside = (alpha > 0) & (alpha < program.ceiling)
    if (free & ~inside).any():
        return free & inside
    gradient = program.gradient(alpha, margins)
    reduced = program.reduced(alpha, margins)
    for group in range(len(program.totals)):  # the free rows know the level best
        members = program.group == group
        if (members & free).any():
            level = np.median((program.sign * gradient)[members & free])
            reduced[members] = (gradient - program.sign * level)[members]
    noise = 4 * np.abs(reduced[free]).max(initial=0.0)
    return free | (np.where(alpha > 0, reduced, -reduced) > noise)
