"""What is proved of the subgradient method: a step size, and a bound on the gap after t steps."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from svmopt.errors import InvalidProblem
from svmopt.problems import Problem, form_of
from svmopt.solvers.common.space import Space
from svmopt.solvers.driver import solve
from svmopt.solvers.subgradient.row_cache import RowCache
from svmopt.solvers.subgradient.steps import squared_reach, step_size
from svmopt.support.arrays import Floats


@dataclass(frozen=True)
class Guarantee:
    """With this `step`, upper − lower ≤ `bound`(t). For the hard margin, those bound the margin."""

    step: float | None
    bound: Callable[[Floats], Floats]
    formula: str


def guarantee(problem: Problem, tol: float) -> Guarantee | None:
    """None for the soft margin's norm penalty, for which no rate is known."""
    form, r2 = form_of(problem), squared_reach(problem) or 1.0
    if form.is_separation:
        eps = tol / form.penalty.degree / solve(problem).model.norm
        return _in_a_ball(step_size(problem, eps), eps, r2, "r^2")
    if form.is_minimax:
        return _in_a_ball(step_size(problem, tol), tol, r2 * form.radius**2, "r^2 R^2")
    hinges = (form.unit_ceiling == 1).all() or (form.unit_curvature == 0.5).all()
    if not (form.is_penalised and form.one_piece_a_row and form.unit_targets and hinges):
        raise InvalidProblem(f"No rate is known for {problem!r}.")
    total = float(form.cost.sum())
    if form.penalty.degree != 2:
        return None
    if form.boxes_only:
        return Guarantee(None, lambda t: 10 * r2 * total**2 / (t + 1), r"10\,(r\,Σc)^2/(t+1)")
    # A step shrinks the primal error and the dual error by 1 − η, and at first they sum to ≤ Σc.
    eigenvalue = 1.01 * RowCache(Space(problem)).largest_eigenvalue()  # it is estimated from below
    eta = 1 / (1 + (form.cost / form.unit_curvature).max() * eigenvalue)
    return Guarantee(eta, lambda t: total * (1 - eta) ** t, r"(1 - η)^t\,Σc")


def _in_a_ball(eta: float, eps: float, size: float, symbol: str) -> Guarantee:
    """The regret bound of projected steps. It reaches ε at t = size/ε²."""
    return Guarantee(eta, lambda t: size / (2 * eps * t) + eps / 2, f"{symbol}/(2εt) + ε/2")
