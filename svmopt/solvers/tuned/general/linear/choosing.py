"""Which of the quick methods to try on a large linear form, and for how long."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import nullcontext

from scipy import sparse

from svmopt.certificate import Checked
from svmopt.problems import Problem
from svmopt.solvers.common.iterate import Iterate, Iterates
from svmopt.solvers.common.newton import FEW_FEATURES
from svmopt.solvers.tuned.general.linear.descent import dual_descent
from svmopt.solvers.tuned.general.linear.newton import proximal_newton
from svmopt.solvers.tuned.general.linear.pieces import Guess, Guesses, Pieces
from svmopt.support.threads import blas_on_one_thread, stepwise

# A method goes on while its gap falls by this factor within this many iterates.
Pace = tuple[int, int]
BRISK, STEADY, DOGGED = (4, 1), (2, 30), (2, 200)
OVERRULED = 100  # how far below `tol` its own gap may fall, while the checker says no


def quick_methods(problem: Problem, tol: float, start: Checked | None) -> Iterates:
    """Each iterate has the best model so far, and the best multipliers."""
    pieces = Pieces(problem, tol)
    guess, best = pieces.first_guess(start), None
    # BLAS's threads pay only for the products of dense rows.
    threads = blas_on_one_thread if sparse.issparse(pieces.rows) else nullcontext
    for method, (factor, patience) in _methods(pieces):
        mark, waited = math.inf, 0
        for latest, iterate in stepwise(method(pieces, guess), threads):
            guess = latest
            yield (best := _better(best or iterate, iterate))
            if (gap := pieces.form.gap(best.lower, best.upper)) < tol / OVERRULED:
                return
            mark, waited = (gap, 0) if gap < mark / factor else (mark, waited + 1)
            if waited >= patience:
                break


def _methods(pieces: Pieces) -> Iterator[tuple[Callable[[Pieces, Guess], Guesses], Pace]]:
    """Descent needs no matrix, and ends an easy problem in a few rounds."""
    rows, features = pieces.rows.shape
    few_rows = rows <= FEW_FEATURES < features  # so interior-point steps in the rows are cheap
    if pieces.l1 < 1 and not pieces.form.logistic.any():
        yield dual_descent, BRISK if features <= FEW_FEATURES else STEADY if few_rows else DOGGED
    if not (few_rows and pieces.l1 < 1 and pieces.cornered.any()):
        yield proximal_newton, STEADY


def _better(old: Iterate, new: Iterate) -> Iterate:
    dual, primal = (new if new.lower >= old.lower else old), (old if old.upper < new.upper else new)
    return Iterate(dual.lower, primal.upper, primal.model, dual.multipliers)
