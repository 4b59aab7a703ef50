"""From a solution in doubles to a first guess in fractions."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from svmopt.certificate.evaluation import measure
from svmopt.certificate.lower import ceilings
from svmopt.kernels.rational import exact
from svmopt.problems import HardMargin, SoftMargin, SparseProblem, relevant_rows
from svmopt.results import Solution
from svmopt.solvers.exact.program import Numbers, Program

ON_A_BOUND = 1e-9  # relative to the multipliers; the checker's repairs move them less than this


class Start(NamedTuple):
    alpha: Numbers  # within its bounds, but not yet exactly balanced
    stretch: Any
    nearest: list[int]  # the rows, by their distance from the margin


@np.errstate(all="ignore")
def start_from(solution: Solution) -> Start:
    problem, model, alpha = solution.problem, solution.model, solution.dual
    measured, (v,) = measure(problem, model, [alpha], 1e-9)
    targets = problem.targets - solution.objective if isinstance(problem, SparseProblem) else 1.0
    excess = measured.margins(problem.y, 1.0, model.bias)[0] - targets
    stretch, norm = 1.0, measured.norm.value
    if isinstance(problem, SparseProblem):
        stretch = v.at_most / norm if v.at_most and norm else 1.0
    elif isinstance(problem, SoftMargin) and problem.penalty == "norm":
        stretch = 1 / norm if norm else 1.0
    elif isinstance(problem, HardMargin) and problem.penalty == "norm":
        alpha = alpha * min(alpha.sum(), 1e100)  # the squared penalty's multipliers
    # An interior point has no zeros, but its rows far from the margin have tiny multipliers.
    tops = ceilings(problem)
    size = np.minimum(alpha.max(), tops)
    at_zero = alpha <= size * np.clip(excess, 0.0, 1.0) * ON_A_BOUND**0.5
    at_top = tops - alpha <= size * np.maximum(ON_A_BOUND, np.clip(-excess, 0.0, 1.0) * 1e-4)
    program = Program.of(problem)
    values = [
        program.ceiling[i] if at_top[i] else program.clipped(i, exact(0.0 if at_zero[i] else a))
        for i, a in enumerate(alpha.tolist())
    ]
    order = np.argsort(np.abs(excess), kind="stable")
    nearest = order[relevant_rows(problem)[order]].tolist()
    return Start(values, exact(min(max(stretch, 1e-200), 1e200)), nearest)
