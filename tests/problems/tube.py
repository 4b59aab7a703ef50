"""A whole new problem in one file, to show that the solvers and the checker need nothing more."""

from dataclasses import dataclass

import numpy as np

from svmopt.kernels import LINEAR
from svmopt.problems import Problem, StandardForm
from svmopt.terms import PENALTY_NAMED, Piece

EPSILON = 0.25


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Tube(Problem):
    """Minimise a penalty plus C Σ max(0, |y_i − g(x_i)| − ε), or plus C times their squares."""

    _kind = "Tube"
    _options = ("C", "fit_bias", "penalty", "loss")

    def __init__(self, X, y, C=1.0, kernel=LINEAR, fit_bias=True, penalty="squared", loss="plain"):
        self._set_data(X, y, kernel)
        vars(self).update(C=C, fit_bias=fit_bias, penalty=penalty, loss=loss)

    @staticmethod
    def _as_y(y, rows):
        return np.array(y, dtype=float), (-1, 1)

    @staticmethod
    def _lower(X, y, kernel, C, fit_bias, penalty, loss):
        shape = {"plain": {"ceiling": 1.0}, "squares": {"curvature": 0.5}}[loss]
        sides = [Piece(np.full(len(y), sign), sign * y - EPSILON, **shape) for sign in (1.0, -1.0)]
        term = PENALTY_NAMED[penalty]
        return StandardForm.of(X, kernel, term, sides, None, C=C, fit_bias=fit_bias)
