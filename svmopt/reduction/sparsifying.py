"""The method of Cotter, Shalev-Shwartz and Srebro: subgradient steps from u = 0 until f ≤ ε.

A step on any row (or pair) whose violation is above ε brings u nearer to the teacher's w by a fixed
amount, so few steps suffice, and each adds at most one vector (or two).
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from svmopt.arrays import Floats, Indices, Mask
from svmopt.certificate import check
from svmopt.engine.row_cache import RowCache
from svmopt.engine.subgradient import squared_reach, step, step_size, worst_rows
from svmopt.errors import InvalidProblem, SolverFailed
from svmopt.kernels import RBF
from svmopt.model import Model
from svmopt.numerics.incumbent import Incumbent
from svmopt.numerics.space import Space
from svmopt.problems import SparseProblem
from svmopt.results import Report
from svmopt.threads import blas_on_one_thread
from svmopt.validation import as_flag, as_positive

MOST_STEPS = 2_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Sparsified(Report):
    """A sparse model, and its objective f (`violation`) as the checker measured it.

    The method needs at most `step_bound` steps and `vector_bound` vectors.
    """

    model: Model
    violation: float
    steps: int
    step_bound: int
    vector_bound: int

    def _facts(self) -> dict[str, object]:
        return {
            "violation": f"{self.violation:.6g}",
            "steps": f"{self.steps} (at most {self.step_bound})",
            "vectors": f"{self.model.size} (at most {self.vector_bound})",
        }


@blas_on_one_thread()
def sparsify(
    problem: SparseProblem, eps: float = 0.5, *, prefer_support: bool = True
) -> Sparsified:
    """A model on few of the rows with f ≤ `eps`, for a NormConstrained or BiasOptimized problem.

    With `prefer_support`, a step goes to a row that is already a vector whenever one will do. That
    keeps the guarantee, and gives fewer vectors.
    """
    if not isinstance(problem, SparseProblem):
        raise InvalidProblem(
            "sparsify takes NormConstrained(X, y, teacher) or BiasOptimized(X, y, teacher), "
            f"not {type(problem).__name__}."
        )
    eps, prefer_support = as_positive(eps, "eps"), as_flag(prefer_support, "prefer_support")
    best = Incumbent(Space(problem), eps)
    K, pair = RowCache(best.space), problem.fit_bias
    # Where K ≥ 0, ‖Φ₊ − Φ₋‖² is at most 2r², not 4r², so a pair step may be twice as long.
    speed = 2 if pair and isinstance(problem.kernel, RBF) else 1
    eta, bound = speed * step_size(problem, eps), _step_bound(problem, eps, speed)
    u = K.space.zero()
    for steps in range(min(bound, MOST_STEPS) + 1):
        f, bias = best.loss(u.scores)
        violations = best.targets - K.y * u.scores
        rows = worst_rows(violations, K.y, pair)
        if f <= eps:
            # Only the upper bound matters, so the checker gets the dual point that costs it least.
            p = K.space.spread(np.isin(K.space.everyone, rows).astype(float))
            checked = check(problem, K.space.model(u, bias, keep_rows=True), p)
            if checked.objective <= eps:
                vectors = (2 if pair else 1) * bound
                return Sparsified(checked.model, checked.objective, steps, bound, vectors)
        if prefer_support:
            rows = _preferred(violations, K.y, rows, u.coef != 0, eps)
        u = step(K, u, rows, eta, problem.radius)
    raise SolverFailed(_why_not(problem, eps, bound))


def _step_bound(problem: SparseProblem, eps: float, speed: int) -> int:
    """r²‖w‖²/ε². In a ball too small for the teacher, that many with R reach any optimum ≤ 0."""
    norm = min(problem.teacher_norm, problem.radius)
    return math.ceil(min(squared_reach(problem) * (norm / eps) * (norm / eps) / speed, 1e300))


def _preferred(violations: Floats, y: Floats, worst: Indices, support: Mask, eps: float) -> Indices:
    """Of the steps whose mean violation is above ε, one that adds the fewest vectors."""
    known = worst_rows(violations, y, len(worst) == 2, support)
    known = np.where(
        support[known] & (y[known] == y[worst]) if len(worst) == 2 else support[known], known, worst
    )
    choices = [known]
    if len(worst) == 2:
        mixed = [np.array([known[0], worst[1]]), np.array([worst[0], known[1]])]
        choices += sorted(mixed, key=lambda rows: -violations[rows].sum())
    return next((rows for rows in choices if violations[rows].mean() > eps), worst)


def _why_not(problem: SparseProblem, eps: float, bound: int) -> str:
    reached = f"f is still above eps = {eps:g} after {min(bound, MOST_STEPS):,} steps"
    if bound > MOST_STEPS:
        return (
            f"{reached}, and the guarantee allows {bound:.3g}. It grows with r²‖w‖²/eps²: "
            "scale the data, train the teacher with a smaller C, or raise eps."
        )
    if problem.radius < problem.teacher_norm:
        return (
            f"{reached}. The guarantee needs a radius of at least the teacher's norm, "
            f"{problem.teacher_norm:.6g}: raise radius or eps."
        )
    return f"{reached}, because of rounding. Scale the data or raise eps."
