"""It chooses methods for a general form by the shape of the data, and tries them in turn.

A method yields iterates until the driver is content. If it ends first, the next one takes over.
"""

from __future__ import annotations

from collections.abc import Iterator

from svmopt.certificate import Checked
from svmopt.errors import SolverFailed
from svmopt.problems import Problem, StandardForm, form_of
from svmopt.solvers.common.iterate import Iterate, Iterates
from svmopt.solvers.tuned.engine import DEFAULT_CACHE_MB, SMALL
from svmopt.solvers.tuned.general.coordinates import Coordinates
from svmopt.solvers.tuned.general.interior_point import interior_points
from svmopt.support import arrays

LARGEST_SYSTEM = 10_000  # unknowns in an interior-point step
FEW_ROWS = 128  # up to which those steps are quick, however many features there are
FEW_LINES = 800  # rows and limits, up to which a kernel problem goes straight to those steps
MATRICES_HELD = 5  # by those steps, each as large as the Gram matrix
MOST_LIMITS = 500  # in decomposition, which keeps a kernel column for each


def run(problem: Problem, tol: float, cache_mb: float | None, start: Checked | None) -> Iterates:
    def gap(iterate: Iterate) -> float:
        return form_of(problem).gap(iterate.lower, iterate.upper)

    if start is not None and start.is_optimal(tol) and (known := start.multipliers) is not None:
        bounds = start.certificate.lower, start.certificate.upper
        yield Iterate(*bounds, lambda: start.model, lambda: known)
    iterate = None
    for method in _methods(problem, tol, cache_mb, start):
        # If time runs out, the last method's answer may still be the best, unless it was refused.
        earlier = iterate if iterate and gap(iterate) > tol else None
        for latest in method:
            yield (iterate := min(latest, earlier or latest, key=gap))
    if iterate is None and problem.kernel.is_linear:
        raise SolverFailed(
            f"For this mix of terms, the tuned engine needs at most {LARGEST_SYSTEM:,} rows, or "
            f"else at most {LARGEST_SYSTEM:,} features. Use fewer of either."
        )
    if iterate is None:
        raise SolverFailed(
            f"With a kernel and more than {MOST_LIMITS} limits on scores, the tuned engine must "
            f"hold the whole Gram matrix, which does not fit. Raise cache_mb, or use fewer limits."
        )


def _methods(
    problem: Problem, tol: float, cache_mb: float | None, start: Checked | None
) -> Iterator[Iterates]:
    form = form_of(problem)
    if _is_large_and_linear(form):
        from svmopt.solvers.tuned.general.linear.choosing import quick_methods

        yield quick_methods(problem, tol, start)
    if not form.kernel.is_linear:
        yield from _for_a_kernel(problem, tol, int((cache_mb or DEFAULT_CACHE_MB) * 2**20), start)
        return
    if _system_size(form) <= LARGEST_SYSTEM:
        yield interior_points(Coordinates(problem), tol)


def _is_large_and_linear(form: StandardForm) -> bool:
    """With a loss that every model can pay, and a penalty that is a sum over the features."""
    if not form.kernel.is_linear or form.penalty.l1_share is None or form.is_constraint.any():
        return False
    rows, features = form.X.shape
    return rows > FEW_ROWS and bool(rows * features * min(rows, max(features, 10)) > SMALL)


def _for_a_kernel(
    problem: Problem, tol: float, cache_bytes: int, start: Checked | None
) -> Iterator[Iterates]:
    form = form_of(problem)
    lines = form.X.shape[0] + len(form.limits)
    fits = 8 * MATRICES_HELD * lines**2 <= cache_bytes
    if not (fits and lines <= FEW_LINES) and len(form.limits) <= MOST_LIMITS:
        from svmopt.solvers.tuned.general.kernel_programs import kernel_programs  # it loads Numba

        yield kernel_programs(problem, tol, cache_bytes, start)
    if fits:
        yield interior_points(Coordinates(problem), tol)


def _system_size(form: StandardForm) -> int:
    return min(form.X.shape[0] + len(form.limits), len(arrays.used_columns(form.limits.points)))
