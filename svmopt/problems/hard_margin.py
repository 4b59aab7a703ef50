"""The hard margin."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from svmopt.kernels import LINEAR, Kernel
from svmopt.problems import notation
from svmopt.problems.base import Problem
from svmopt.problems.form import StandardForm
from svmopt.support.arrays import Floats, Rows
from svmopt.support.validation import as_choice, as_flag
from svmopt.terms import PENALTY_NAMED, Piece

PENALTIES = tuple(PENALTY_NAMED)


@dataclass(frozen=True, eq=False, init=False, repr=False)
class HardMargin(Problem):
    """Minimise ½‖w‖², or ‖w‖, subject to y_i(⟨w, Φ(x_i)⟩ + b) ≥ 1 for every row i.

    Parameters
    ----------
    X : array or sparse matrix
        One row an example. With a precomputed kernel, the Gram matrix.
    y : array
        One label a row, of two kinds. The greater one counts as +1, and the lesser as −1.
    kernel : Linear, RBF, Polynomial or Precomputed
        It defines the feature map Φ.
    fit_bias : bool
        Whether the bias b is free. If it is not, it is 0.
    penalty : {"squared", "norm"}
        ½‖w‖², or ‖w‖. Both give the same model.

    Examples
    --------
    >>> import svmopt as so
    >>> problem = so.HardMargin([[0], [1], [3], [4]], ["low", "low", "top", "top"])
    >>> so.solve(problem).model.w.round(4)
    array([1.])
    """

    penalty: str

    _kind = "HardMargin"
    _options = ("fit_bias", "penalty")

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        kernel: Kernel = LINEAR,
        fit_bias: bool = True,
        penalty: str = "squared",
    ) -> None:
        self._set_data(X, y, kernel)
        self._set_options(fit_bias, penalty)

    def _set_options(self, fit_bias: Any, penalty: Any) -> None:
        vars(self).update(
            fit_bias=as_flag(fit_bias, "fit_bias"), penalty=as_choice(penalty, "penalty", PENALTIES)
        )

    @staticmethod
    def _lower(X: Rows, y: Floats, kernel: Kernel, fit_bias: bool, penalty: str) -> StandardForm:
        margin_of_one = Piece(y, np.ones(len(y)))
        term = PENALTY_NAMED[penalty]
        return StandardForm.of(X, kernel, term, [margin_of_one], None, fit_bias=fit_bias)

    def _fields_from(self, form: StandardForm) -> dict[str, Any]:
        return {}

    def _parts(self, form: str) -> notation.Parts:
        penalty = PENALTY_NAMED[self.penalty]
        if form == "dual":
            return notation.margin_dual(self, [penalty.conjugate_symbols()])
        margin = {"margin": f"{notation.margin(self, 'w', 'b' * self.fit_bias)} ≥ 1 for all i"}
        unknowns = notation.unknowns(self, "w", "b")
        return notation.Parts("minimise", penalty.symbols("w").value, unknowns, margin)
