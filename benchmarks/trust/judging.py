"""What is true of each case, and what that makes of each solver's claim."""

from __future__ import annotations

import math

import svmopt as so
from benchmarks.trust.cases import Case
from benchmarks.trust.running import Record
from benchmarks.trust.solvers import INSEPARABLE, SUCCESS, TOL

SOLVED, HONEST, FALSE, UNDECIDED = "solved", "honest failure", "false claim", "undecided"
FAR = 1e-3


def proved(case: Case, *, penalised_intercept: bool = False) -> Record:
    """The optimum by `prove`, which shares no arithmetic with the checker; or a witness."""
    try:
        proof = so.prove(case.problem(penalised_intercept=penalised_intercept))
    except so.NotSeparable:
        return {"claim": INSEPARABLE}
    lower, upper = math.nextafter(proof.lower, 0), math.nextafter(proof.upper, math.inf)
    return {"claim": SUCCESS, "lower": lower, "upper": upper, "mass": float(sum(proof.dual))}


def certified(case: Case, seconds: float, *, penalised_intercept: bool = False) -> Record:
    """The checker's bounds on our best answer."""
    problem = case.problem(penalised_intercept=penalised_intercept)
    try:
        solution = so.solve(problem, tol=TOL / 100, time_limit=seconds)
    except so.NotSeparable:
        return {"claim": INSEPARABLE}
    lower, upper = solution.certificate.lower, solution.certificate.upper
    # At the optimum Σα is at least the objective, and twice that for the hard margin.
    mass = lower * (2 if math.isinf(case.C) else 1)
    return {"claim": SUCCESS, "lower": lower, "upper": upper, "mass": mass}


def is_resolvable(case: Case, truth: Record) -> bool:
    """With a kernel, doubles cannot resolve a gap of TOL once 2⁻⁵³Σα is above a tenth of it."""
    return case.gamma is None or 2.0**-53 * truth.get("mass", 0.0) <= TOL / 10


def verdict(attempt: Record, truth: Record) -> tuple[str, float]:
    """The verdict, and the least relative error that the answer is known to have."""
    claimed = attempt["claim"] in (SUCCESS, INSEPARABLE)
    if truth["claim"] not in (SUCCESS, INSEPARABLE):
        return UNDECIDED if claimed else HONEST, 0.0
    if INSEPARABLE in (attempt["claim"], truth["claim"]):
        right = attempt["claim"] == truth["claim"]
        return (SOLVED, 0.0) if right else (FALSE if claimed else HONEST, math.inf)
    if "upper" not in attempt:
        return HONEST, math.inf
    if attempt["lower"] > truth["upper"] or attempt["upper"] < truth["lower"]:
        return FALSE, math.inf  # the checker's own bounds are wrong
    least = 1 - truth["upper"] / attempt["upper"] if math.isfinite(truth["upper"]) else 0.0
    if 1 - truth["lower"] / attempt["upper"] <= TOL:
        return SOLVED, least
    if not claimed:
        return HONEST, least
    return FALSE if least > TOL else UNDECIDED, least
