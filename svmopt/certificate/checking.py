"""Bound the optimum from both sides."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from svmopt.certificate.evaluation import Measured, Norm, measure, measure_together
from svmopt.certificate.lower import Lower, lower_bound, make_feasible
from svmopt.certificate.recovery import LARGEST_DUAL, best_multiple, guess_duals
from svmopt.certificate.upper import upper_bound
from svmopt.errors import InvalidProblem
from svmopt.kernels import Precomputed
from svmopt.models.classifier import as_model
from svmopt.models.model import Model, rescaled
from svmopt.problems import Problem, StandardForm, as_problem, form_of, require_fit
from svmopt.results import Certificate
from svmopt.support.arrays import Floats, first_copies
from svmopt.support.validation import as_vector

SEMIDEFINITE = "the precomputed kernel is positive semidefinite"

RESOLUTION = 1 / 20  # of tol: the rounding allowance that the arithmetic aims to stay under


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

    Parameters
    ----------
    problem : Problem
        The problem that the model is meant to solve.
    model : Model
        An answer from any solver.
    dual : array, optional
        The multipliers α, or p, one a row. Without them, the checker guesses from the model.

    Returns
    -------
    Certificate
        Bounds on the optimum that hold however poor the answer is.

    Examples
    --------
    >>> import svmopt as so
    >>> problem = so.HardMargin([[-1], [1]], [-1, 1])
    >>> so.certify(problem, so.Model.linear([1.0])).gap < 1e-12
    True
    """
    problem, model = as_problem(problem), as_model(model, "model")
    require_fit(problem, model, "model")
    if dual is not None:
        dual = as_vector(dual, "dual", len(problem.y))
        if form_of(problem).by_piece(dual).max() > LARGEST_DUAL:
            raise InvalidProblem("dual is too large to add up in double precision.")
    return check(problem, model, dual).certificate


@np.errstate(over="ignore", invalid="ignore")  # what overflows ends as an infinite bound
def check(
    problem: Problem, model: Model, dual: Floats | None, tol: float = 1e-8, *, nudge: bool = False
) -> Checked:
    """`certify`, with the repaired answer. `tol` only says how much care the arithmetic needs."""
    if dual is not None:
        return check_together([problem], [(model, dual)], tol, nudge=nudge)[0]
    form = form_of(problem)
    measured = measure(form, model, [], RESOLUTION * tol)[0]
    lower = _best_guess(form, model, measured, RESOLUTION * tol)
    return _conclude(form, model, measured, lower, nudge)


@np.errstate(over="ignore", invalid="ignore")
def check_together(
    problems: Sequence[Problem], answers: list[tuple[Model, Floats]], tol: float, *, nudge: bool
) -> list[Checked]:
    """A model and a dual point for each of several problems that differ in their costs alone."""
    forms, models = list(map(form_of, problems)), [model for model, _ in answers]
    feasible = [
        make_feasible(form, form.by_piece(dual))
        for form, (_, dual) in zip(forms, answers, strict=True)
    ]
    duals = [dual for dual, _ in feasible]
    measured, norms = measure_together(forms[0], models, duals, RESOLUTION * tol)
    checks = []
    for k, form in enumerate(forms):
        lower = lower_bound(form, duals[k], norms[k])
        lower = replace(lower, repairs=feasible[k][1] + lower.repairs)
        checks.append(_conclude(form, models[k], measured[k], lower, nudge))
    return checks


def _conclude(
    form: StandardForm, model: Model, measured: Measured, lower: Lower, nudge: bool
) -> Checked:
    upper = upper_bound(form, measured, model.bias, nudge=nudge)
    if form.is_penalised and upper.factor != 1 and _has_opposed_centers(model):
        upper = upper_bound(form, measured, model.bias, nudge=False)
    # Bounds that cross refute the premise of weak duality, so the lower one proves nothing.
    bound = lower.bound if lower.bound <= upper.bound else -math.inf
    gap = form.gap(bound, upper.bound)
    rounding = gap - form.gap(lower.value, upper.value) if math.isfinite(gap) else 0.0
    certificate = Certificate(
        float(bound),
        float(upper.bound),
        float(gap),
        float(min(gap, max(0.0, rounding))),
        upper.repairs + lower.repairs,
        (SEMIDEFINITE,) if isinstance(form.kernel, Precomputed) else (),
    )
    model = rescaled(model, upper.factor, upper.bias)
    return Checked(model, upper.value, form.by_row(lower.dual), certificate)


def _has_opposed_centers(model: Model) -> bool:
    """Their coefficients cancel exactly as measured, but would not once each is rescaled."""
    if isinstance(model.kernel, Precomputed):
        return False
    return bool(((model.coef > 0) != (model.coef > 0)[first_copies(model.centers)]).any())


def _best_guess(form: StandardForm, model: Model, measured: Measured, resolution: float) -> Lower:
    guesses = [np.zeros(len(form.row)), *guess_duals(form, model, measured)]
    duals = [make_feasible(form, guess)[0] for guess in guesses]
    lowers = []
    for dual, v in zip(duals, measure(form, model, duals, resolution)[1], strict=True):
        factor = best_multiple(form, dual, v)
        shorter = Norm(factor * v.value, factor * v.at_most)
        lowers.append(replace(lower_bound(form, factor * dual, shorter), repairs=()))
    return max(lowers, key=lambda lower: lower.bound)
