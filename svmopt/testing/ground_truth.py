"""What is known for certain about a problem, whatever the solver under test says."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from svmopt.errors import InvalidProblem, NotSeparable, SolverFailed
from svmopt.problems import Problem, form_of
from svmopt.results import Solution
from svmopt.results.proof import Proof
from svmopt.solvers.driver import solve_quietly
from svmopt.solvers.proving import prove

SOUGHT_GAP, USEFUL_GAP = 1e-10, 1e-7
MOST_PROVED_ROWS = 200


@dataclass(frozen=True)
class Truth:
    """lower ≤ optimum ≤ upper. With no separator, both are infinite."""

    lower: float
    upper: float
    solution: Solution | None = None

    @property
    def separable(self) -> bool:
        return self.upper < math.inf

    @property
    def inseparable(self) -> bool:
        """Not the opposite of `separable`: where neither is proved, both are false."""
        return self.lower == math.inf


@lru_cache(maxsize=16)
def truth_of(problem: Problem) -> Truth:
    """The checker's bounds, or exact arithmetic's where doubles cannot close them."""
    try:
        solution = solve_quietly(problem, tol=SOUGHT_GAP)
        certificate = solution.certificate
        if certificate.gap > USEFUL_GAP and (proof := proof_of(problem)):
            lower = math.nextafter(float(proof.lower), -math.inf)
            return Truth(lower, math.nextafter(float(proof.upper), math.inf), solution)
        return Truth(certificate.lower, certificate.upper, solution)
    except NotSeparable:
        return Truth(math.inf, math.inf)
    except SolverFailed:
        return Truth(-math.inf, math.inf)


def proof_of(problem: Problem) -> Proof | None:
    if len(problem.y) <= MOST_PROVED_ROWS:
        with suppress(SolverFailed, InvalidProblem):  # such as a Gram matrix that was rounded
            return prove(problem)
    return None


def reach(problem: Problem) -> float:
    """r, the length of the longest row in the kernel's feature space."""
    return math.sqrt(max(float(problem.kernel.diagonal(problem.X).max()), 0.0))


def difficulty(problem: Problem) -> float:
    """The number without units that governs the rate of a first-order method."""
    form, r = form_of(problem), reach(problem)
    if form.is_minimax:
        return (r * form.radius) ** 2
    squared = form.penalty.degree == 2
    if form.is_penalised:
        total = float(form.cost.sum())
        return r * r * total if squared else (r * total) ** 2
    if (optimum := truth_of(problem).upper) == math.inf:
        return math.inf
    return r * r * (2 * optimum if squared else optimum * optimum)
