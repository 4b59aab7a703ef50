"""Bound the optimum from both sides."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from svmopt.arrays import Floats, first_copies
from svmopt.certificate.evaluation import Measured, Norm, measure
from svmopt.certificate.lower import Lower, lower_bound, make_feasible
from svmopt.certificate.recovery import best_multiple, guess_duals
from svmopt.certificate.upper import upper_bound
from svmopt.classifier import as_model
from svmopt.errors import InvalidProblem
from svmopt.kernels import Precomputed
from svmopt.model import Model, rescaled
from svmopt.problems import Problem, SoftMargin, as_problem, require_fit
from svmopt.results import Certificate, gap_between
from svmopt.validation import as_vector

SEMIDEFINITE = "the precomputed kernel is positive semidefinite"

UNDERFLOW = 1e-300  # the most that a sum of products can lose where they fall below the doubles


@dataclass(frozen=True)
class Checked:
    """A feasible model and dual point, and what they prove."""

    model: Model
    objective: float
    dual: Floats
    certificate: Certificate

    def is_optimal(self, tol: float) -> bool:
        """The only place where `optimal` is awarded. The gap includes the rounding allowance."""
        return self.certificate.gap <= tol

    def is_hopeless(self, tol: float) -> bool:
        """Rounding alone is above `tol`, and is most of the gap: more work would not help."""
        return self.certificate.rounding >= max(tol, self.certificate.gap / 2)


def certify(problem: Problem, model: Model, dual: Any = None) -> Certificate:
    """Bound the problem's optimum: from above by `model`, and from below by `dual`.

    Neither is trusted: each is made feasible first, and the certificate lists those repairs.
    Without `dual` (α or p, one entry a row), the checker guesses one from the model.
    """
    problem, model = as_problem(problem), as_model(model, "model")
    require_fit(problem, model, "model")
    if dual is not None:
        dual = as_vector(dual, "dual", len(problem.y))
        if np.abs(dual).max() > 1e300:
            raise InvalidProblem("dual is too large to add up in double precision.")
    return check(problem, model, dual).certificate


@np.errstate(over="ignore", invalid="ignore")  # what overflows ends as an infinite bound
def check(
    problem: Problem, model: Model, dual: Floats | None, tol: float = 1e-8, *, nudge: bool = False
) -> Checked:
    """`certify`, with the repaired answer. `tol` only says how much care the arithmetic needs."""
    resolution = tol / 20
    if dual is None:
        measured = _measure(problem, model, [], resolution)[0]
        lower = _best_guess(problem, model, measured, resolution)
    else:
        dual, repairs = make_feasible(problem, dual)
        measured, (v,) = _measure(problem, model, [dual], resolution)
        lower = lower_bound(problem, dual, v)
        lower = replace(lower, repairs=repairs + lower.repairs)
    upper = upper_bound(problem, measured, model.bias, nudge=nudge)
    if isinstance(problem, SoftMargin) and upper.factor != 1 and _has_opposed_centers(model):
        upper = upper_bound(problem, measured, model.bias, nudge=False)
    # Bounds that cross refute the premise of weak duality, so the lower one proves nothing.
    bound = lower.bound if lower.bound <= upper.bound else -math.inf
    gap = gap_between(problem, bound, upper.bound)
    rounding = gap - gap_between(problem, lower.value, upper.value) if math.isfinite(gap) else 0.0
    certificate = Certificate(
        float(bound),
        float(upper.bound),
        float(gap),
        float(min(gap, max(0.0, rounding))),
        upper.repairs + lower.repairs,
        (SEMIDEFINITE,) if isinstance(problem.kernel, Precomputed) else (),
    )
    return Checked(rescaled(model, upper.factor, upper.bias), upper.value, lower.dual, certificate)


def _measure(
    problem: Problem, model: Model, duals: list[Floats], resolution: float
) -> tuple[Measured, list[Norm]]:
    """`measure` allows for relative errors. Underflow is an absolute one, and shrinks a norm."""

    def widened(norm: Norm, weights: Floats) -> Norm:
        lost = math.sqrt(UNDERFLOW) * (1 + float(np.abs(weights).sum()))
        return Norm(norm.value, norm.at_most + lost)

    measured, norms = measure(problem, model, duals, resolution)
    errors = measured.errors + UNDERFLOW * (1 + np.abs(model.coef).sum())
    measured = replace(measured, errors=errors, norm=widened(measured.norm, model.coef))
    return measured, list(map(widened, norms, duals))


def _has_opposed_centers(model: Model) -> bool:
    """Their coefficients cancel exactly as measured, but would not once each is rescaled."""
    if isinstance(model.kernel, Precomputed):
        return False
    return bool(((model.coef > 0) != (model.coef > 0)[first_copies(model.centers)]).any())


def _best_guess(problem: Problem, model: Model, measured: Measured, resolution: float) -> Lower:
    guesses = [np.zeros(len(problem.y)), *guess_duals(problem, model, measured)]
    duals = [make_feasible(problem, guess)[0] for guess in guesses]
    lowers = []
    for dual, v in zip(duals, _measure(problem, model, duals, resolution)[1], strict=True):
        factor = best_multiple(problem, dual, v)
        shorter = Norm(factor * v.value, factor * v.at_most)
        lowers.append(replace(lower_bound(problem, factor * dual, shorter), repairs=()))
    return max(lowers, key=lambda lower: lower.bound)
