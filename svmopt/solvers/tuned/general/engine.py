"""It chooses methods for a general form by the shape of the data, and tries them in turn.

A method yields iterates until the driver is content. If it ends first, the next one takes over.
"""

from __future__ import annotations

from collections.abc import Iterator

from svmopt.certificate import Checked
from svmopt.errors import SolverFailed
from svmopt.problems import Problem, StandardForm, form_of
from svmopt.solvers.common.iterate import Iterate, Iterates
from svmopt.solvers.tuned.engine import SMALL
from svmopt.solvers.tuned.general.coordinates import Coordinates
from svmopt.solvers.tuned.general.interior_point import interior_points
from svmopt.support import arrays

LARGEST_SYSTEM = 10_000  # unknowns in an interior-point step


def run(problem: Problem, tol: float, cache_mb: float | None, start: Checked | None) -> Iterates:
    if start is not None and start.is_optimal(tol) and (known := start.multipliers) is not None:
        bounds = start.certificate.lower, start.certificate.upper
        yield Iterate(*bounds, lambda: start.model, lambda: known)
    iterate = None
    for method in _methods(problem, tol, cache_mb, start):
        for iterate in method:
            yield iterate
    if iterate is None:
        raise SolverFailed(
            f"This mix of terms is too large for the tuned engine, whose limit is "
            f"{LARGEST_SYSTEM:,} rows or {LARGEST_SYSTEM:,} features. Use fewer of either."
        )


def _methods(
    problem: Problem, tol: float, cache_mb: float | None, start: Checked | None
) -> Iterator[Iterates]:
    form = form_of(problem)
    if _is_large_and_linear(form):
        from svmopt.solvers.tuned.general.linear.choosing import quick_methods

        yield quick_methods(problem, tol, start)
    if _system_size(form) <= LARGEST_SYSTEM:
        yield interior_points(Coordinates(problem), tol)


def _is_large_and_linear(form: StandardForm) -> bool:
    """With a loss that every model can pay, and a penalty that is a sum over the features."""
    if not form.kernel.is_linear or form.penalty.l1_share is None or form.is_constraint.any():
        return False
    rows, features = form.X.shape
    return bool(rows * features * min(rows, max(features, 10)) > SMALL)


def _system_size(form: StandardForm) -> int:
    lines = form.X.shape[0] + len(form.limits)
    if not form.kernel.is_linear:
        return lines
    return min(lines, len(arrays.used_columns(form.limits.points)))
