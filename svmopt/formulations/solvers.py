"""Run one of CVXPY's solvers, at tight tolerances and within limits."""

from __future__ import annotations

import math
import warnings
from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np

from svmopt.errors import InvalidProblem
from svmopt.support.validation import SOLVERS, as_solver

# For each solver: its name for the iteration limit, our value for it, and its tolerances.
_SETTINGS: dict[str, tuple[str, int, dict[str, Any]]] = {
    "CLARABEL": ("max_iter", 200, {"tol_gap_abs": 1e-11, "tol_gap_rel": 1e-11, "tol_feas": 1e-11}),
    "ECOS": ("max_iters", 200, {"abstol": 1e-11, "reltol": 1e-11, "feastol": 1e-11}),
    "OSQP": ("max_iter", 50_000, {"eps_abs": 1e-9, "eps_rel": 1e-9, "polishing": False}),
}


@dataclass(frozen=True)
class Outcome:
    status: str
    iterations: int = 0
    answered: bool = False  # the variables and multipliers hold finite values, however poor

    @property
    def converged(self) -> bool:
        return self.answered and self.status in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE)


def solvers_for(solver: str | None, *, cone: bool) -> list[str]:
    """The solvers to try, in order."""
    solver = as_solver(solver)
    if cone and solver == "OSQP":
        raise InvalidProblem(
            "OSQP solves only quadratic programs, and this is a second-order cone program, "
            "because it holds an unsquared norm. Use CLARABEL or ECOS."
        )
    return [solver] if solver else [name for name in SOLVERS if not (cone and name == "OSQP")]


def run_solver(
    program: Any, solver: str, iterations: float = math.inf, seconds: float = math.inf
) -> Outcome:
    limit_name, limit, tolerances = _SETTINGS[solver]
    options = {**tolerances, limit_name: int(min(limit, iterations))}
    if math.isfinite(seconds) and solver != "ECOS":  # ECOS has no time limit
        options["time_limit"] = max(seconds, 1e-6)
    if solver == "CLARABEL":
        options["accept_unknown"] = True  # keep the last iterate when progress stops
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")  # its doubts about accuracy: we measure that ourselves
        try:
            program.solve(solver=solver, warm_start=False, **options)
        except (cp.SolverError, ValueError) as error:
            return Outcome(f"that it failed ({str(error).split('. ')[0]})")
    values = [variable.value for variable in program.variables()]
    values += [value.value for c in program.constraints for value in c.dual_variables]
    answered = all(value is not None and np.isfinite(value).all() for value in values)
    return Outcome(program.status, int(program.solver_stats.num_iters or 0), answered)
