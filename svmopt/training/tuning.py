"""Choose C and γ by cross-validation.

The grid is in powers of two, about values that suit the scale of the data. A coarse patch comes
first. The search then walks uphill from its best point for as long as that gains, and ends with
steps of half the size. So it reaches far where that pays, and never visits the costly corners of a
grid that is wide enough for all data. The values of C at one γ share one warm-started path.
"""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import ClassVar

import numpy as np

from svmopt import arrays, gram
from svmopt.arrays import Indices, Rows
from svmopt.classifier import Classifier
from svmopt.errors import ConvergenceWarning, InvalidProblem, SolverFailed
from svmopt.kernels import RBF, Kernel, Linear, Polynomial
from svmopt.methods import Tuned
from svmopt.model import Model
from svmopt.pathing import solve_path
from svmopt.problems import SoftMargin
from svmopt.results import Status
from svmopt.training.recipes import Recipe, Sample, stratified_folds
from svmopt.training.spreading import Progress, spreading

FOLDS, MOST_ROWS = 5, 5000
TOL = 1e-3  # a count of held-out errors needs no more
FIRST_CS, FIRST_GAMMAS = range(-2, 7, 2), range(-4, 5, 2)  # exponents of 2
STEPS, REACH = (2, 1), 16

Place = tuple[int, int]  # the exponents of C and γ


@dataclass(frozen=True)
class _Brief(Tuned):
    """Gives up on a hopeless point by a count, since a clock would differ between machines."""

    _max_iter: ClassVar[int] = 1000


@dataclass(frozen=True)
class Trial:
    """`correct` counts the held-out rows that were predicted right; None if a solve fell short."""

    recipe: Recipe
    correct: int | None


@dataclass(frozen=True)
class Search:
    best: Trial
    trials: list[Trial]
    rows: int
    folds: int


def tune(
    sample: Sample,
    recipe: Recipe,
    *,
    vary_C: bool,
    vary_gamma: bool,
    folds: int = FOLDS,
    most_rows: int = MOST_ROWS,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Search:
    """The search is about `recipe`'s γ. Of equally good points, the least C and then γ wins."""
    sample = _folded(sample, folds, most_rows, np.random.default_rng(seed))
    at = partial(_recipe_at, recipe, sample.X, vary_C, vary_gamma)
    trials: dict[Place, Trial] = {}
    with spreading(sample, n_jobs) as spread:

        def best_after(Cs: Iterable[int], gammas: Iterable[int]) -> Place:
            places = product(Cs if vary_C else [0], gammas if vary_gamma else [0])
            new = [p for p in places if p not in trials and max(map(abs, p)) <= REACH]
            trials.update(_trials(new, at, folds, partial(spread, progress=progress)))
            return max(trials, key=lambda p: (_score(trials[p]), -p[0], -p[1]))

        best = best_after(FIRST_CS, FIRST_GAMMAS)
        for step in STEPS:
            reached = -math.inf
            while _score(trials[best]) > reached:
                reached = _score(trials[best])
                best = best_after(*([x - step, x, x + step] for x in best))
    if trials[best].correct is None:
        raise SolverFailed(
            "No value of C and gamma that was tried could be solved. Scale the data."
        )
    return Search(trials[best], [trials[p] for p in sorted(trials)], len(sample.codes), folds)


def _score(trial: Trial) -> int:
    return -1 if trial.correct is None else trial.correct


def _folded(sample: Sample, folds: int, most_rows: int, rng: np.random.Generator) -> Sample:
    """About `most_rows` rows, with each class in proportion but never under one row a fold."""
    sizes = np.bincount(sample.codes)
    if sizes.min() < 2:
        rarest = sample.classes[sizes.argmin()]
        raise InvalidProblem(
            f"Cross-validation needs two rows of each class, and {rarest!r} has one. "
            "Remove that row, or choose C and gamma yourself."
        )
    if sizes.sum() < folds:
        raise InvalidProblem(f"{sizes.sum()} rows are too few for {folds} folds. Use fewer folds.")
    quotas = np.maximum(sizes * min(most_rows, sizes.sum()) // sizes.sum(), folds)
    members = (rng.permutation(np.flatnonzero(sample.codes == k)) for k in range(len(sizes)))
    rows = np.sort(
        np.concatenate([own[:quota] for own, quota in zip(members, quotas, strict=True)])
    )
    codes = sample.codes[rows]
    weights = None if sample.weights is None else sample.weights[rows]
    return Sample(
        sample.X[rows], codes, sample.classes, weights, stratified_folds(codes, folds, rng)
    )


def _recipe_at(recipe: Recipe, X: Rows, vary_C: bool, vary_gamma: bool, place: Place) -> Recipe:
    kernel = recipe.kernel
    if vary_gamma and isinstance(kernel, RBF | Polynomial):
        kernel = replace(kernel, gamma=_power_of_two(kernel.gamma) * 2.0 ** place[1])
    C = 2.0 ** place[0] / _power_of_two(_spread_of(kernel, X)) if vary_C else recipe.C
    return replace(recipe, kernel=kernel, C=C)


@np.errstate(over="ignore", invalid="ignore")
def _spread_of(kernel: Kernel, X: Rows) -> float:
    """The rows' mean squared length in feature space. Only its product with C counts."""
    if isinstance(kernel, Linear):  # the bias takes up any shift
        X = arrays.subtract_corner(X, arrays.nearest_corner(X))
    return float(gram.diagonal(kernel, X).mean())


def _power_of_two(value: float) -> float:
    return 2.0 ** round(math.log2(value)) if 1e-300 < value < 1e300 else 1.0


def _trials(
    places: list[Place],
    at: Callable[[Place], Recipe],
    folds: int,
    spread: Callable[..., list[list[int | None]]],
) -> dict[Place, Trial]:
    """A task is one fold at one γ, for all the new values of C there."""
    paths = [[p for p in places if p[1] == gamma] for gamma in sorted({p[1] for p in places})]
    recipes = {place: at(place) for place in places}
    tasks = [([recipes[p] for p in path], fold) for path in paths for fold in range(folds)]
    answers, trials = spread(_count_correct, tasks) if tasks else [], {}
    for k, path in enumerate(paths):
        for place, *counts in zip(path, *answers[k * folds : (k + 1) * folds], strict=True):
            trials[place] = Trial(recipes[place], None if None in counts else sum(counts))
    return trials


def _count_correct(sample: Sample, task: tuple[list[Recipe], int]) -> list[int | None]:
    recipes, fold = task
    # A value of C leaves once a pair fails at it.
    models: dict[float, list[Model]] = {recipe.C: [] for recipe in recipes}
    for pair in sample.pairs:
        try:
            problem = recipes[0].problem(sample, pair, sample.rows_of(pair, fold))
            assert isinstance(problem, SoftMargin)
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                solutions = solve_path(problem, list(models), _Brief(), tol=TOL)
        except (InvalidProblem, SolverFailed):  # beyond double precision, or no C is left
            return [None] * len(recipes)
        for C, solution in zip(list(models), solutions, strict=True):
            models[C].append(solution.model)
            if solution.status != Status.OPTIMAL:
                del models[C]
    held_out: Indices = np.flatnonzero(sample.folds == fold)
    X, y = sample.X[held_out], np.array(sample.classes)[sample.codes[held_out]]
    right = {
        C: int((Classifier(m, sample.classes).predict(X) == y).sum()) for C, m in models.items()
    }
    return [right.get(recipe.C) for recipe in recipes]
