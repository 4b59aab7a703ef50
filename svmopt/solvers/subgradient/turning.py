"""Turn from the paper's steps to the epochs, where those steps are not going to arrive."""

from __future__ import annotations

from collections.abc import Iterator

from svmopt.solvers.common.incumbent import Incumbent
from svmopt.solvers.subgradient import epochs
from svmopt.support.arrays import Indices

FAIR_TRIAL, DEADLINE, ARRIVAL = 300, 3000, 1e-2  # steps, steps, and a gap


def until_late(steps: Iterator[Indices], best: Incumbent) -> Iterator[Indices]:
    """Their gap falls as 1/t, which tells early on whether it will arrive by the deadline.

    Unscaled columns are the usual cause, and only the linear kernel has columns to whiten.
    """
    for t, rows in enumerate(steps, 1):
        yield rows
        if t >= FAIR_TRIAL and best.gap > ARRIVAL * max(DEADLINE / t, 1.0):
            break
    space, offered = best.space, None
    for iterate in epochs.run(best.problem, best.tol):
        if iterate is not offered:
            offered, alpha = iterate, iterate.multipliers().alpha[space.pieces]
            v = space.function(alpha * space.y)
            best.offer(space.function(v.coef, space.weights_of(iterate.model())), alpha, v.norm)
        yield space.everyone
    yield from steps
