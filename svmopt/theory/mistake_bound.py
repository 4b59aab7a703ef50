"""Rosenblatt's perceptron, and the most mistakes that it can make.

Let u be a unit vector with margin m, and r the longest row. A mistake adds at least m to ⟨w, u⟩ and
at most r² to ‖w‖². After t of them, tm ≤ ‖w‖ ≤ r√t, and so t ≤ r²/m².
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from svmopt.errors import SolverFailed
from svmopt.models.model import Model
from svmopt.problems import HardMargin
from svmopt.results import Report
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Indices
from svmopt.support.validation import as_count
from svmopt.theory.separable import widest_margin


@dataclass(frozen=True, eq=False, repr=False)
class PerceptronRun(Report):
    """`rows` are the mistakes in order, and `path` is w after each. `bound` is r²/m², exactly."""

    model: Model
    rows: Indices
    path: Floats
    bound: Fraction
    widest_margin: float

    @property
    def mistakes(self) -> int:
        return len(self.rows)

    def _facts(self) -> dict[str, object]:
        return {
            "mistakes": f"{self.mistakes:,} (at most {math.floor(self.bound):,})",
            "widest margin": f"{self.widest_margin:.6g}",
            "model": self.model,
        }


def perceptron(X: Any, y: Any, *, max_mistakes: int = 100_000) -> PerceptronRun:
    """From w = 0, go round the rows and add y_i x_i to w at each mistake, until there is none.

    There is no bias. If it would never end, this raises NotSeparable and does not start.

    Parameters
    ----------
    X, y : array
        The rows, and their labels.
    max_mistakes : int
        After so many, it raises SolverFailed.

    Returns
    -------
    PerceptronRun
        The `model`, the number of `mistakes`, and the `bound` on that number.

    Examples
    --------
    >>> import svmopt as so
    >>> from svmopt import theory
    >>> run = theory.perceptron([[1, 0], [0, -1]], [1, -1])
    >>> run.mistakes, run.bound
    (2, Fraction(2, 1))
    """
    problem, limit = HardMargin(X, y, fit_bias=False), as_count(max_mistakes, "max_mistakes")
    squared_norm = 2 * widest_margin(problem).upper  # 1/m²
    signed = problem.y[:, None] * arrays.dense(problem.X)
    bound = squared_norm * max(sum(Fraction(x) ** 2 for x in row[row != 0]) for row in signed)

    w, rows = np.zeros(signed.shape[1]), [-1]
    while len(wrong := np.flatnonzero(signed @ w <= 0)):
        if len(rows) > limit:
            raise SolverFailed(
                f"The perceptron still errs after {limit:,} mistakes. The margin is so thin that "
                f"it may make {math.floor(bound):,}. Scale the data, or raise max_mistakes."
            )
        later = wrong[wrong > rows[-1]]
        rows.append(later[0] if len(later) else wrong[0])
        w += signed[rows[-1]]

    mistakes, model = np.array(rows[1:], dtype=np.intp), Model.linear(w, 0.0, problem.classes)
    return PerceptronRun(model, mistakes, signed[mistakes].cumsum(0), bound, squared_norm**-0.5)
