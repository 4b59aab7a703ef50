"""One solver on one problem, and the measurements that the properties share."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svmopt.certificate import Checked, check
from svmopt.certificate.evaluation import Norm, measure
from svmopt.models.model import Model
from svmopt.problems import Problem, StandardForm, form_of
from svmopt.support.arrays import Floats
from svmopt.testing.answers import Answer
from svmopt.testing.ground_truth import Truth, truth_of
from svmopt.testing.outcomes import Ending, Outcome

# The checker allows for its own rounding. Several times that also covers the solver's, in writing
# an exact answer down as doubles.
SAFETY = 4


class Inapplicable(Exception):
    """This property has nothing to say about this trial."""


def only_if(condition: object) -> None:
    if not condition:
        raise Inapplicable


@dataclass(frozen=True)
class Failure:
    """What went wrong, and the second trial if it took two to show it."""

    detail: str
    twin: Trial | None = None


@dataclass(frozen=True)
class Property:
    name: str
    sentence: str
    judge: Callable[[Trial], Failure | None]


@dataclass(frozen=True)
class Margins:
    """A model's margins y_i g(x_i), how far each may be off, and the least its norm can be."""

    values: Floats
    errors: Floats
    least_norm: float


class Trial:
    def __init__(self, run: Callable[[Problem], Outcome], problem: Problem, tol: float) -> None:
        self.run, self.problem, self.tol = run, problem, tol
        self.form, self.outcome = form_of(problem), run(problem)

    @property
    def truth(self) -> Truth:
        return truth_of(self.problem)

    @property
    def answer(self) -> Answer:
        if self.outcome.answer is None:
            raise Inapplicable
        return self.outcome.answer

    @property
    def claims_optimum(self) -> bool:
        return self.outcome.ending is Ending.ANSWERED

    @cached_property
    def checked(self) -> Checked:
        """The answer once it is made feasible, with its objective."""
        dual = np.zeros(len(self.problem.y)) if self.answer.dual is None else self.answer.dual
        return check(self.problem, self.answer.model, dual, self.tol)

    @cached_property
    def least_objective(self) -> float:
        """The least that the answer's objective can be, given rounding."""
        value, bound = self.checked.objective, self.checked.certificate.upper
        if math.isfinite(bound):
            return value - SAFETY * (bound - value)
        if self.form.is_separation:
            margins = self.margins(self.checked.model)
            if (margins.values + margins.errors > 0).all():  # it may separate, for all we can tell
                return -math.inf
        return math.inf

    def allowed(self, objective: float) -> float:
        """How far above the optimum `tol` lets this objective be."""
        return self.tol * (1.0 if self.form.absolute_gap else objective)

    def surely_above(self, optimum: float) -> bool:
        least = self.least_objective
        if math.isinf(least):
            return least > optimum
        return least - optimum > self.allowed(least)

    @property
    def suboptimal(self) -> bool:
        """True only where that is certain."""
        return self.surely_above(self.truth.upper)

    def margins(self, model: Model) -> Margins:
        measured = measure(self.form, model, [], self.tol / 20)[0]
        values, at_least = measured.margins(self.form.sign, 1.0, model.bias)
        return Margins(values, SAFETY * (values - at_least), least_norm(measured.norm))


def shortfalls(form: StandardForm, margins: Floats, objective: float) -> Floats:
    """By how much each row misses the margin that it needs. A minimax objective is its level."""
    return form.target - (objective if form.is_minimax else 0.0) - margins


def least_norm(norm: Norm) -> float:
    square = norm.value * norm.value
    if square == math.inf:
        return norm.value
    return math.sqrt(max(square - SAFETY * (norm.at_most * norm.at_most - square), 0.0))
