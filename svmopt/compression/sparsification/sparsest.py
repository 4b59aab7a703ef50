"""The fewest vectors with f ≤ ε, for small problems: a model of that size, and a proof for less.

If no k rows will do, then no fewer will. So the search starts from a good model, and goes through
the subsets with one row less until one of them has a model, or all are refuted. It enumerates
because a mixed-integer model needs a bound on the coefficients, and near-equal rows allow none.
"""

from __future__ import annotations

import math
import warnings
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from svmopt.certificate import Checked
from svmopt.compression.sparsification.refinement import refined
from svmopt.compression.sparsification.subsets import Subsets
from svmopt.errors import ConvergenceWarning, InvalidProblem, SolverFailed
from svmopt.models.model import Model
from svmopt.problems import SparseProblem, as_imitation, form_of
from svmopt.results import Report
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Indices
from svmopt.support.threads import blas_on_one_thread
from svmopt.support.validation import as_count, as_positive

MOST_POINTS = 200
USUAL_SIZE = 12  # the proof for a larger subset costs as its size cubed
INSTEAD = "sparsify(problem, refine=True) takes large problems."


@dataclass(frozen=True, eq=False, repr=False)
class Sparsest(Report):
    """A model with f ≤ ε, and a proof that none has fewer than `lower` vectors.

    Attributes
    ----------
    model : Model
        The smallest that was found.
    violation : float
        Its objective f, as the checker measured it.
    lower : int
        No model with f ≤ ε has fewer vectors.
    undecided : int
        The number of subsets that were too close to call.
    """

    model: Model
    violation: float
    lower: int
    undecided: int

    @property
    def exact(self) -> bool:
        """Whether `model` is proved to have the fewest vectors."""
        return self.lower == self.model.size

    def _facts(self) -> dict[str, object]:
        doubt = f"at least {self.lower}; too close to call: {self.undecided:,} subsets"
        return {
            "violation": f"{self.violation:.6g}",
            "vectors": f"{self.model.size} ({'proved fewest' if self.exact else doubt})",
        }


@blas_on_one_thread()
def sparsest(problem: SparseProblem, eps: float = 0.5, *, max_subsets: int = 200_000) -> Sparsest:
    """The model in the ball with f ≤ `eps` on the fewest rows, for a small C.1 or D.1.

    Parameters
    ----------
    problem : NormConstrained or BiasOptimized
        It must have a finite radius, and at most 200 distinct rows.
    eps : float
        How far a margin may fall short of its target.
    max_subsets : int
        A size that has more subsets than this is refused.

    Returns
    -------
    Sparsest
        If the minimum cannot be proved, it warns, and `lower` is less than the model's size.

    Examples
    --------
    >>> import svmopt as so
    >>> X, y = [[-2], [-1], [1], [2]], [-1, -1, 1, 1]
    >>> teacher = so.Model(so.RBF(0.1), X, y)
    >>> result = so.sparsest(so.BiasOptimized(X, y, teacher))
    >>> result.model.size, result.exact
    (1, True)
    """
    problem, eps = as_imitation(problem, "sparsest"), as_positive(eps, "eps")
    max_subsets, points = as_count(max_subsets, "max_subsets"), _points(problem)
    subsets = Subsets(problem, points, eps)
    best, undecided = _start(subsets), 0
    size = best.model.size - 1
    while size >= 0:
        _require_few(len(points), size, max_subsets, best.model.size)
        found, doubts = _search(subsets, size)
        if found:
            best, undecided, size = found, 0, found.model.size - 1
        elif doubts:
            undecided, size = undecided + doubts, size - 1
        else:
            break
    result = Sparsest(best.model, best.objective, size + 1, undecided)
    if not result.exact:
        warnings.warn(
            f"The fewest vectors are between {result.lower} and {best.model.size}, as some subsets "
            "are too close to call. Change eps a little, or scale the data.",
            ConvergenceWarning,
            stacklevel=3,
        )
    return result


def _points(problem: SparseProblem) -> Indices:
    """One row for each distinct point: one that is in A, if there is any."""
    if math.isinf(problem.radius):
        raise InvalidProblem(
            "sparsest needs a finite radius: without a ball, no lower bound survives rounding."
        )
    order = np.argsort(~form_of(problem).counts, kind="stable")
    points = order[np.unique(arrays.first_copies(problem.X)[order], return_index=True)[1]]
    if len(points) > MOST_POINTS:
        raise InvalidProblem(
            f"sparsest takes at most {MOST_POINTS} distinct rows, not {len(points):,}. {INSTEAD}"
        )
    return points


def _start(subsets: Subsets) -> Checked:
    """The best model on all the rows, refined."""
    problem, eps = subsets.problem, subsets.eps
    outcome = subsets.decide(range(len(subsets.points)))
    if outcome is True:
        raise InvalidProblem(
            f"No model in a ball of radius {problem.radius:.6g} has f ≤ {eps:g}, on any number of "
            "rows. Raise radius or eps."
        )
    if outcome is False:
        raise SolverFailed(
            f"Even on all the rows, whether f can reach {eps:g} is too close to call. "
            "Raise eps or radius, or scale the data."
        )
    coef: Floats = outcome[1]
    return (refined(problem, coef, eps, np.zeros(len(coef), dtype=bool)) or outcome)[0]


def _search(subsets: Subsets, size: int) -> tuple[Checked | None, int]:
    """A model on `size` rows if one is found, and how many subsets were too close to call."""
    doubts = 0
    for subset in combinations(range(len(subsets.points)), size):
        outcome = subsets.decide(subset)
        if not isinstance(outcome, bool):
            return outcome[0], doubts
        doubts += not outcome
    return None, doubts


def _require_few(points: int, size: int, most: int, known: int) -> None:
    count = math.comb(points, size)
    work = math.ceil(count * max(1.0, size / USUAL_SIZE) ** 3)
    if work > most:
        weighed = f", as much work as {work:.3g} small ones" if work > count else ""
        raise InvalidProblem(
            f"{known} vectors are enough, but to rule out {size} of {points} rows takes "
            f"{count:.3g} subsets{weighed}, and max_subsets is {most:,}. Raise it or eps, or use "
            f"fewer rows. {INSTEAD}"
        )
