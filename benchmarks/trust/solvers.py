"""The contestants. Each is asked for 1e-6 or better, and says whether it got there."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import cvxpy as cp
import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC, LinearSVC

import svmopt as so
from benchmarks.trust.cases import Case
from svmopt.support.arrays import dense

TOL, PEER_TOL = 1e-6, 1e-8
SUCCESS, INSEPARABLE, FAILURE = "success", "inseparable", "failure"


@dataclass(frozen=True)
class Answer:
    claim: str
    model: so.Model | None = None
    dual: Any = None


def ours(case: Case) -> Answer:
    try:
        solution = so.solve(case.problem(), tol=TOL)
    except so.NotSeparable:
        return Answer(INSEPARABLE)
    claim = SUCCESS if solution.status == "optimal" else FAILURE
    return Answer(claim, solution.model, solution.dual)


def svc(case: Case) -> Answer:
    kernel = {"kernel": "linear"} if case.gamma is None else {"gamma": case.gamma}
    fitted = SVC(C=case.C, tol=PEER_TOL, cache_size=2000, **kernel)
    claim, bias = _fit(fitted, case), float(fitted.intercept_[0])
    if case.gamma is None:
        return Answer(claim, so.Model.linear(dense(fitted.coef_)[0], bias))
    coef = dense(fitted.dual_coef_)[0]
    return Answer(claim, so.Model(so.RBF(case.gamma), fitted.support_vectors_, coef, bias))


def linear_svc(case: Case) -> Answer:
    """It is judged on the problem that it documents, in which the intercept is penalised."""
    fitted = LinearSVC(C=case.C, loss="hinge", tol=PEER_TOL, max_iter=100_000, random_state=0)
    return Answer(_fit(fitted, case), so.Model.linear(np.append(fitted.coef_, fitted.intercept_)))


def by_hand(case: Case, solver: str, **options: Any) -> Answer:
    """What people write in CVXPY: the primal for the linear kernel, and the dual for RBF."""
    program, model = _primal(case) if case.gamma is None else _dual(case)
    try:
        program.solve(solver=solver, **options)
    except cp.SolverError:
        return Answer(FAILURE)
    if math.isinf(case.C) and program.status in (cp.INFEASIBLE, cp.UNBOUNDED):
        return Answer(INSEPARABLE)
    if program.status not in cp.settings.SOLUTION_PRESENT:
        return Answer(FAILURE)
    return Answer(SUCCESS if program.status == cp.OPTIMAL else FAILURE, model())


def _primal(case: Case) -> tuple[Any, Callable[[], so.Model]]:
    w, b = cp.Variable(case.X.shape[1]), cp.Variable()
    margins, penalty = cp.multiply(case.y, case.X @ w + b), cp.sum_squares(w) / 2
    if math.isinf(case.C):
        program = cp.Problem(cp.Minimize(penalty), [margins >= 1])
    else:
        program = cp.Problem(cp.Minimize(penalty + case.C * cp.sum(cp.pos(1 - margins))))
    return program, lambda: so.Model.linear(w.value, float(b.value))


def _dual(case: Case) -> tuple[Any, Callable[[], so.Model]]:
    X, y, alpha = case.X, case.y, cp.Variable(len(case.y))
    Q = cp.psd_wrap(rbf_kernel(X, gamma=case.gamma) * np.outer(y, y))
    balance, box = y @ alpha == 0, [] if math.isinf(case.C) else [alpha <= case.C]
    objective = cp.Maximize(cp.sum(alpha) - cp.quad_form(alpha, Q) / 2)
    program = cp.Problem(objective, [balance, alpha >= 0, *box])
    return program, lambda: so.Model(
        so.RBF(case.gamma), X, alpha.value * y, float(balance.dual_value)
    )


def _fit(estimator: Any, case: Case) -> str:
    with warnings.catch_warnings(record=True) as doubts:
        warnings.simplefilter("always")
        estimator.fit(case.X, case.y)
    return FAILURE if doubts else SUCCESS


SOLVERS: dict[str, Callable[[Case], Answer]] = {
    "svmopt": ours,
    "SVC": svc,
    "LinearSVC": linear_svc,
    "CVXPY, Clarabel": partial(by_hand, solver="CLARABEL"),
    "CVXPY, ECOS": partial(by_hand, solver="ECOS"),
    "CVXPY, OSQP": partial(
        by_hand, solver="OSQP", eps_abs=PEER_TOL, eps_rel=PEER_TOL, max_iter=100_000
    ),
}


def takes_part(solver: str, case: Case) -> bool:
    return solver != "LinearSVC" or (case.gamma is None and math.isfinite(case.C))
