"""Which of the quick methods to try on a large linear form, and for how long."""

from __future__ import annotations

import math
from collections.abc import Iterator

from svmopt.certificate import Checked
from svmopt.problems import Problem
from svmopt.solvers.common.iterate import Iterate, Iterates
from svmopt.solvers.common.newton import FEW_FEATURES
from svmopt.solvers.tuned.general.linear.descent import dual_descent
from svmopt.solvers.tuned.general.linear.newton import proximal_newton
from svmopt.solvers.tuned.general.linear.pieces import Guess, Pieces

# A method goes on while its gap falls by this factor within this many iterates.
BRISK, STEADY, DOGGED = (4.0, 1), (2.0, 30), (2.0, 200)
OVERRULED = 100  # how far below `tol` its own gap may fall, while the checker says no


def quick_methods(problem: Problem, tol: float, start: Checked | None) -> Iterates:
    """Each iterate has the best model so far, and the best multipliers."""
    pieces = Pieces(problem, tol)
    guess, best = pieces.first_guess(start), None
    for method, (factor, patience) in _methods(pieces):
        mark, waited = math.inf, 0
        for guess, iterate in method(pieces, guess):  # noqa: B020  (the next starts from here)
            yield (best := _better(best or iterate, iterate))
            if (gap := pieces.form.gap(best.lower, best.upper)) < tol / OVERRULED:
                return
            mark, waited = (gap, 0) if gap < mark / factor else (mark, waited + 1)
            if waited >= patience:
                break


def _methods(pieces: Pieces):
    few = pieces.rows.shape[1] <= FEW_FEATURES
    if pieces.l1 < 1 and not pieces.form.logistic.any():
        if not few:
            yield dual_descent, DOGGED
        elif USE:
            yield dual_descent, BRISK
    yield proximal_newton, STEADY
USE=True

def _better(old: Iterate, new: Iterate) -> Iterate:
    dual, primal = (new if new.lower >= old.lower else old), (old if old.upper < new.upper else new)
    return Iterate(dual.lower, primal.upper, primal.model, dual.multipliers)
