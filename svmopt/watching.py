"""End a method's iterations when its budget is spent, it stops gaining, or no answer exists."""

from __future__ import annotations

import math
from collections.abc import Generator, Iterator

import numpy as np

from svmopt.arrays import Floats, Indices
from svmopt.errors import NotSeparable, SolverFailed
from svmopt.numerics.budget import Budget
from svmopt.numerics.incumbent import Incumbent
from svmopt.problems import HardMargin


class Watch:
    """A method has stalled once the last two thirds of its iterations, and at least `patience`,
    have not closed the bounds by a fiftieth.

    A hard margin is suspect once it is known to be under `collapse` times the longest row.
    """

    def __init__(self, best: Incumbent, budget: Budget, patience: int, collapse: float) -> None:
        self.best, self.budget, self.patience = best, budget, patience
        self.suspect_below = collapse * math.sqrt(max(best.space.diagonal.max(), 0.0))

    def over(self, iterations: Iterator[Indices]) -> Generator[Indices, None, None]:
        best, budget = self.best, self.budget
        mark, marked_at = (math.inf, math.inf), 0
        self._seek_witness(None)
        try:
            for rows in iterations:
                budget.iterations += 1
                yield rows
                if best.margin_at_most <= self.suspect_below and math.isinf(best.primal.upper):
                    self.suspect_below = best.margin_at_most / 1000 or -1.0
                    self._seek_witness(best.dual.alpha)
                # Until a separator is found, progress shows only in the bound on the margin.
                width = best.primal.upper - best.dual.lower
                if width < 0.98 * mark[0] or best.margin_at_most < 0.9 * mark[1]:
                    mark, marked_at = (width, best.margin_at_most), budget.iterations
                if budget.limit_reached():
                    return
                if budget.iterations - marked_at > max(self.patience, 2 * marked_at):
                    break
        except SolverFailed:
            self._seek_witness(best.dual.alpha)
            raise
        finally:
            getattr(iterations, "close", lambda: None)()
        self._seek_witness(best.dual.alpha)

    def _seek_witness(self, p: Floats | None) -> None:
        best = self.best
        if not isinstance(best.problem, HardMargin) or math.isfinite(best.primal.upper):
            return
        from svmopt.numerics.witness import find_witness

        witness = find_witness(best.space, p, lambda: self.budget.seconds_left > 0)
        if witness is None:
            return
        rows = np.flatnonzero([bool(weight) for weight in witness])
        listed = ", ".join(map(str, rows[:6])) + (", ..." if len(rows) > 6 else "")
        cause = "the two classes' convex hulls meet"
        if not best.problem.fit_bias:
            cause = "no boundary through the origin separates the classes"
        raise NotSeparable(
            f"There is no hard margin: {cause}, as rows {listed} (counting from 0) prove. "
            "Use a soft margin.",
            witness,
        )
