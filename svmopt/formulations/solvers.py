"""Run one of CVXPY's solvers, at tight tolerances and within limits."""

from __future__ import annotations

import math
import signal
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.lin_ops.lin_utils import ID_COUNTER, get_id
from cvxpy.problems.problem import SolverStats

from svmopt.errors import InvalidProblem
from svmopt.formulations.expressions import substituted
from svmopt.formulations.stoppable import QUICK, stoppable, time_limit
from svmopt.support.extras import require
from svmopt.support.validation import SOLVERS, as_solver

# For each solver: its name for the iteration limit, our value for it, and its tolerances.
_SETTINGS: dict[str, tuple[str, int, dict[str, Any]]] = {
    "CLARABEL": ("max_iter", 200, {"tol_gap_abs": 1e-11, "tol_gap_rel": 1e-11, "tol_feas": 1e-11}),
    "ECOS": ("max_iters", 200, {"abstol": 1e-11, "reltol": 1e-11, "feastol": 1e-11}),
    "OSQP": ("max_iter", 50_000, {"eps_abs": 1e-9, "eps_rel": 1e-9, "polishing": False}),
    "SCS": ("max_iters", 20_000, {"eps_abs": 1e-9, "eps_rel": 1e-9}),  # only for the testing kit
}
TIMED = ("CLARABEL", "OSQP")  # they take a time limit
GRACE, LEAST_GRACE = 0.1, 0.2  # as a share of the time limit, and in seconds
WORK_A_SECOND, ROW_WORK = 6e7, 300
# Beside Clarabel, ECOS can be far slower. OSQP can be stopped as soon as it has set itself up.
SLOWNESS = {"ECOS": 10, "OSQP": 0.2}
ECOS_SIGINT, ECOS_INACCURATE = -4, 10  # its exit flags
SCS_SIGINT = -5


@dataclass(frozen=True)
class Outcome:
    status: str
    iterations: int = 0
    answered: bool = False  # the variables and multipliers hold finite values, however poor

    @property
    def converged(self) -> bool:
        return self.answered and self.status in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE)


def is_installed(solver: str) -> bool:
    return solver != "ECOS" or find_spec("ecos") is not None


def needs_a_cone(program: Any) -> bool:
    """CVXPY does not count a Huber function as piecewise quadratic, though OSQP takes it."""

    def squared(node: Any) -> Any:
        return cp.square(node.args[0]) if type(node).__name__.lower().startswith("huber") else None

    return not cp.Problem(substituted(program.objective, squared), program.constraints).is_qp()


def solvers_for(solver: str | None, *, cone: bool) -> list[str]:
    """The solvers to try, in order."""
    solver = as_solver(solver)
    if cone and solver == "OSQP":
        raise InvalidProblem(
            "OSQP solves only quadratic programs. This needs a second-order cone, as an unsquared "
            "norm does, or an exponential one, as the logistic loss does. Use CLARABEL or ECOS."
        )
    if solver == "ECOS":
        require("ecos", "The solver ECOS", "ecos")
    usable = [name for name in SOLVERS if is_installed(name) and not (cone and name == "OSQP")]
    return [solver] if solver else usable


def run_solver(
    program: Any, solver: str, iterations: float = math.inf, seconds: float = math.inf
) -> Outcome:
    """Put the solver's answer into `program`. Raises TimeUp if it had to be killed."""
    limit_name, limit, tolerances = _SETTINGS[solver]
    options = {**tolerances, limit_name: int(min(limit, iterations))}
    if solver == "CLARABEL":
        options["accept_unknown"] = True  # keep the last iterate when progress stops
    # A solver with a time limit of its own gets a moment to finish its iteration, and hand it over.
    grace = max(LEAST_GRACE, GRACE * seconds) if solver in TIMED else 0.0
    expected = _expected_seconds(program, solver)
    here = expected < QUICK
    # What an earlier solve left in the program cannot travel to another process.
    given = program if here else cp.Problem(program.objective, program.constraints)
    arguments = given, solver, options, time.monotonic() + seconds, None if here else get_id()
    try:
        with time_limit(seconds + grace), np.errstate(all="ignore"):
            found = stoppable(expected, _solve, *arguments)
            program.unpack(found)
    except (cp.SolverError, ValueError) as error:
        return Outcome(f"that it failed ({str(error).split('. ')[0]})")
    program._solver_stats = SolverStats.from_dict(found.attr, solver)
    values = [variable.value for variable in program.variables()]
    values += [value.value for c in program.constraints for value in c.dual_variables]
    answered = all(value is not None and np.isfinite(value).all() for value in values)
    return Outcome(program.status, int(program.solver_stats.num_iters or 0), answered)


def _expected_seconds(program: Any, solver: str) -> float:
    """A rough guess, from the cost of factoring the program's matrices."""
    if solver != "CLARABEL" and threading.current_thread() is not threading.main_thread():
        return math.inf  # these take over the process's Ctrl-C, which is the main thread's
    matrices = [constant.value for constant in program.constants() if constant.ndim == 2]
    work = sum(matrix.size * min(matrix.shape) for matrix in matrices)  # if sparse, the non-zeros
    work += ROW_WORK * sum(part.size for part in (*program.variables(), *program.constraints))
    return work / WORK_A_SECOND * SLOWNESS.get(solver, 1)


@np.errstate(all="ignore")
def _solve(
    program: Any, solver: str, options: dict[str, Any], deadline: float, free_id: int | None
) -> Any:
    """The steps of `program.solve`, less its warning: we measure accuracy ourselves.

    In another process, new variables count on from `free_id`, so as not to clash with the old.
    """
    if free_id is not None:
        ID_COUNTER.count = max(ID_COUNTER.count, free_id)
    data, chain, inverse = program.get_problem_data(solver, solver_opts=options)

    def run() -> Any:
        if math.isfinite(deadline) and solver in TIMED:
            options["time_limit"] = max(deadline - time.monotonic(), 1e-6)
        return chain.solve_via_data(program, data, False, solver_opts=options)

    raw = run()
    while free_id is None and _caught_ctrl_c(solver, raw, run):
        signal.raise_signal(signal.SIGINT)
        raw = run()  # the user's own handler has let us go on
    found = chain.invert(raw, inverse)
    if found.status in cp.settings.ERROR:
        raise cp.SolverError(f"Solver '{solver}' failed")
    found.attr.pop(cp.settings.EXTRA_STATS, None)  # OSQP's cannot be pickled
    return found


def _caught_ctrl_c(solver: str, raw: Any, run_again: Callable[[], Any]) -> bool:
    if solver == "SCS":
        return bool(raw["info"]["status_val"] == SCS_SIGINT)
    if solver != "ECOS":
        return solver == "OSQP" and raw.info.status == "interrupted"
    # ECOS may pass off the point at which it was stopped as an inaccurate answer. It is
    # deterministic, so a second run shows whether it ends there by itself.
    flag, steps = raw["info"]["exitFlag"], raw["info"]["iter"]
    return flag == ECOS_SIGINT or (flag >= ECOS_INACCURATE and run_again()["info"]["iter"] != steps)
