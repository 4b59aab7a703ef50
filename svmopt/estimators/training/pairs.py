"""One class against one: a certified solve for each pair of classes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

import numpy as np

from svmopt.errors import InvalidProblem, NotSeparable
from svmopt.estimators.training.recipes import Pair, Recipe, Sample
from svmopt.estimators.training.spreading import Progress, spreading
from svmopt.models.model import GramFacts, Model, with_facts
from svmopt.problems import Problem
from svmopt.results import Certificate, Solution, Status, Step
from svmopt.solvers.common.budget import Budget
from svmopt.solvers.driver import drive, shortfall
from svmopt.solvers.methods import Method
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Indices

# So few rows are solved to rounding in about the time that it takes to start.
FEW_ROWS, ROUNDING_TOL, FEW_ITERATIONS = 100, 1e-12, 40


@dataclass(frozen=True)
class Effort:
    """The arguments of `solve`, for each pair. With `finish_small`, a few rows go past `tol`."""

    method: Method
    tol: float
    max_iter: int | None = None
    time_limit: float | None = None
    finish_small: bool = False

    def solve(self, problem: Problem, callback: Callable[[Step], object] | None = None) -> Solution:
        """It does not warn, since a worker's warning would reach nobody: see `complaint`."""
        most = self.max_iter or self.method._max_iter
        if self.finish_small and len(problem.y) <= FEW_ROWS and self.tol > ROUNDING_TOL:
            budget = Budget(min(most, FEW_ITERATIONS), self.time_limit)
            solution = drive(problem, self.method, ROUNDING_TOL, budget)
            if solution.certificate.gap <= self.tol:
                return replace(solution, status=Status.OPTIMAL)
        return drive(problem, self.method, self.tol, Budget(most, self.time_limit), None, callback)


@dataclass(frozen=True, eq=False)
class PairFit:
    """A Solution without its rows, and so light enough to send home.

    `support` numbers the rows of the whole sample, and `coef` holds their α·y.
    """

    name: str
    model: Model
    support: Indices
    coef: Floats
    objective: float
    certificate: Certificate
    status: Status
    iterations: int
    seconds: float


def fit_pairs(
    sample: Sample,
    recipe: Recipe,
    effort: Effort,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> list[PairFit]:
    """In the order that a Classifier takes them."""
    if len(sample.classes) == 2:  # nothing to spread, so the one solve has every thread here
        return [fit_pair(recipe, effort, sample, (0, 1))]
    with spreading(sample, n_jobs) as spread:
        return spread(partial(fit_pair, recipe, effort), sample.pairs, progress)


def fit_pair(
    recipe: Recipe,
    effort: Effort,
    sample: Sample,
    pair: Pair,
    *,
    without_fold: int | None = None,
    callback: Callable[[Step], object] | None = None,
) -> PairFit:
    rows, name = sample.rows_of(pair, without_fold), sample.name_of(pair)
    try:
        solution = effort.solve(recipe.problem(sample, pair, rows), callback)
    except (NotSeparable, InvalidProblem) as error:
        if len(rows) == len(sample.codes):
            raise
        if isinstance(error, NotSeparable):
            raise _renumbered(error, name, rows, len(sample.codes)) from None
        raise InvalidProblem(f"For {name}: {error}") from None
    model, coef = solution.model, _coefficients(solution)
    if model.kernel.is_precomputed:
        in_all_rows = Model(
            model.kernel, rows[model.centers], model.coef, model.bias, model.classes
        )
        model = with_facts(in_all_rows, GramFacts(len(sample.codes), model.norm))
    return PairFit(
        name,
        model,
        rows[coef != 0],
        coef[coef != 0],
        solution.objective,
        solution.certificate,
        solution.status,
        solution.iterations,
        float(solution.history.seconds[-1]),
    )


def worst_of(fits: list[PairFit]) -> PairFit:
    return max(fits, key=lambda fit: (fit.status != Status.OPTIMAL, fit.certificate.gap))


def complaint(fits: list[PairFit], tol: float) -> str | None:
    """The text of a ConvergenceWarning, if one is due."""
    count, worst = sum(fit.status != Status.OPTIMAL for fit in fits), worst_of(fits)
    if not count:
        return None
    text = shortfall(worst.status, worst.certificate, tol)
    if len(fits) == 1:
        return text
    return f"{count} of {len(fits)} pairs of classes fell short. The worst is {worst.name}. {text}"


def _coefficients(solution: Solution) -> Floats:
    """A coefficient for each row, such that the rows' sum is the certified model.

    The best dual point may be from another iteration than the best model, so it only says how
    copies of one row share a centre. A linear model keeps w alone, and there it is all we have.
    """
    model, problem, dual = solution.model, solution.problem, solution.dual
    if model.kernel.is_linear:
        return dual * problem.y
    count = len(dual)
    if model.kernel.is_precomputed:
        return np.bincount(model.centers, model.coef, count).astype(float)
    first = arrays.first_copies(arrays.stack([problem.X, model.centers]))
    rows, centers = 2 * first[:count] + (problem.y > 0), 2 * first[count:] + (model.coef > 0)
    totals, shares = np.bincount(centers, model.coef, 2 * count), np.bincount(rows, dual, 2 * count)
    coef = totals[rows] * np.divide(dual, shares[rows], out=np.zeros(count), where=dual > 0)
    return coef + np.where(shares > 0, 0.0, totals).reshape(count, 2).sum(axis=1)


def _renumbered(error: NotSeparable, name: str, rows: Indices, count: int) -> NotSeparable:
    """The pair's witness, on the rows as the user numbers them."""
    weights = {int(row): weight for row, weight in zip(rows, error.witness, strict=True) if weight}
    listed = ", ".join(map(str, list(weights)[:6])) + (", ..." if len(weights) > 6 else "")
    return NotSeparable(
        f"There is no hard margin for {name}, as rows {listed} (counting from 0) prove. "
        "Use a soft margin.",
        tuple(weights.get(row, Fraction(0)) for row in range(count)),
    )
