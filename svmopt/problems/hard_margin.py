"""The hard margin."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from svmopt.errors import InvalidProblem
from svmopt.kernels import LINEAR, Kernel
from svmopt.problems import notation
from svmopt.problems.base import Problem
from svmopt.problems.form import StandardForm
from svmopt.problems.options import as_constraints, as_penalty
from svmopt.support.arrays import Floats, Rows
from svmopt.support.validation import as_flag
from svmopt.terms import PENALTY_NAMED, Ball, Penalty, Piece, as_term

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
    penalty : {"squared", "norm"} or a term
        ½‖w‖², or ‖w‖, which give the same model. Or `terms.L1()`, or `terms.ElasticNet(r)`.
    constraints : list of terms
        Any of `terms.Bounds`, `terms.LinearConstraint` and `terms.ScoreConstraint`.

    Examples
    --------
    >>> import svmopt as so
    >>> problem = so.HardMargin([[0], [1], [3], [4]], ["low", "low", "top", "top"])
    >>> so.solve(problem).model.w.round(4)
    array([1.])
    """

    penalty: str | Penalty

    _kind = "HardMargin"
    _options = ("fit_bias", "penalty", "constraints")

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        kernel: Kernel = LINEAR,
        fit_bias: bool = True,
        penalty: str | Penalty = "squared",
        constraints: Any = (),
    ) -> None:
        self._set_data(X, y, kernel)
        self._set_options(fit_bias, penalty, constraints)

    def _set_options(self, fit_bias: Any, penalty: Any, constraints: Any) -> None:
        penalty = as_penalty(penalty, self.kernel)
        if isinstance(penalty, Ball):
            raise InvalidProblem(
                "A hard margin in a Ball has nothing to minimise. Use a SoftMargin in the Ball, or "
                "compare the hard margin's norm with the radius."
            )
        vars(self).update(
            fit_bias=as_flag(fit_bias, "fit_bias"),
            penalty=penalty,
            constraints=as_constraints(constraints, self.X, self.kernel, self._names),
        )

    @staticmethod
    def _lower(
        X: Rows, y: Floats, kernel: Kernel, fit_bias: bool, penalty: Any, constraints: Any = ()
    ) -> StandardForm:
        pieces, others = (
            [Piece(y, np.ones(len(y)))],
            {"fit_bias": fit_bias, "constraints": constraints},
        )
        return StandardForm.of(X, kernel, as_term(penalty), pieces, None, **others)

    @property
    def _can_be_restated(self) -> bool:
        return True

    def _fields_from(self, form: StandardForm) -> dict[str, Any]:
        return {}

    def _outline(self) -> notation.Outline:
        return notation.Outline([Piece()])

    def _parts(self, form: str) -> notation.Parts:
        penalty = as_term(self.penalty)
        if form == "dual":
            return notation.dual(self)
        margin = {"margin": f"{notation.margin(self, 'w', 'b' * self.fit_bias)} ≥ 1 for all i"}
        return notation.margin_primal(self, penalty, "", {}, margin)
