"""What a sparsifier must deliver: the guarantees of Cotter, Shalev-Shwartz and Srebro."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from svmopt.problems import Problem, SparseProblem, as_imitation
from svmopt.testing.ground_truth import reach
from svmopt.testing.outcomes import Ending
from svmopt.testing.properties import FEASIBILITY
from svmopt.testing.trial import Failure, Property, Trial, only_if

MOST_STEPS = 5000


def run_sparsifier(sparsifier: Callable[[Any, float], Any], eps: float, problem: Problem) -> Any:
    return sparsifier(problem, eps)


def is_quick(eps: float, problem: Problem) -> bool:
    """Whether the paper's method is sure to end soon."""
    return _steps(_imitation(problem), eps) <= MOST_STEPS


def approximation(eps: float, trial: Trial) -> Failure | None:
    if trial.outcome.answer is None:
        only_if(trial.outcome.ending in (Ending.GAVE_UP, Ending.INFEASIBLE))
        return Failure(trial.outcome.message)
    problem, margins = _imitation(trial.problem), trial.margins(trial.answer.model)
    misses = np.where(problem.active, problem.targets - margins.values - margins.errors, -np.inf)
    row = int(misses.argmax())
    if misses[row] <= eps + trial.tol:
        return None
    return Failure(
        f"Row {row} has a margin of {margins.values[row]:.6g}, and its target is "
        f"{problem.targets[row]:.6g}. It falls short by more than eps = {eps:g}."
    )


def size_bound(eps: float, trial: Trial) -> Failure | None:
    problem, size = _imitation(trial.problem), np.count_nonzero(trial.answer.model.coef)
    most = max(1, math.ceil(_steps(problem, eps) * (1 + trial.tol))) * (1 + problem.fit_bias)
    if size <= most:
        return None
    return Failure(f"The model has {size} vectors, where the guarantee allows {most}.")


def slant_loss(eps: float, trial: Trial) -> Failure | None:
    only_if(eps <= 1 / 2)
    teacher = trial.margins(_imitation(trial.problem).teacher)
    student = trial.margins(trial.answer.model)
    hinge = np.maximum(1 - teacher.values + teacher.errors, 0.0).mean()
    slant = np.clip(1 / 2 - student.values - student.errors, 0.0, 1.0).mean()
    if slant <= hinge + trial.tol:
        return None
    return Failure(f"The slant loss is {slant:.6g}, and the teacher's hinge loss {hinge:.6g}.")


def properties(eps: float) -> tuple[Property, ...]:
    return (
        FEASIBILITY,
        Property(
            "approximation",
            "Where the teacher is right, the margin is within eps of the teacher's, capped at 1.",
            partial(approximation, eps),
        ),
        Property(
            "size_bound",
            "It uses at most r²‖w‖²/eps² vectors, or twice as many with a free bias.",
            partial(size_bound, eps),
        ),
        Property(
            "slant_loss",
            "For eps ≤ ½, the mean slant loss is at most the teacher's mean hinge loss.",
            partial(slant_loss, eps),
        ),
    )


def _steps(problem: SparseProblem, eps: float) -> float:
    ratio = reach(problem) * problem.teacher_norm / eps
    return min(ratio * ratio, 1e300)


def _imitation(problem: Problem) -> SparseProblem:
    return as_imitation(problem, "check_sparsifier")
