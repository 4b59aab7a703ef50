"""Regression under any loss, penalty and constraints."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from svmopt.errors import InvalidProblem
from svmopt.kernels import LINEAR, Kernel
from svmopt.models.model import REGRESSION
from svmopt.problems import notation
from svmopt.problems.base import LARGEST, Problem
from svmopt.problems.form import StandardForm, halves
from svmopt.problems.options import (
    as_constraints,
    as_penalty,
    as_residual_loss,
    pieces_of,
    pieces_of_excess,
)
from svmopt.problems.stating import exact_pieces
from svmopt.problems.weights import set_costs
from svmopt.support.arrays import Floats, Rows
from svmopt.support.sums import sum_rounded_up
from svmopt.support.validation import as_flag, as_vector
from svmopt.terms import EpsilonInsensitive, Loss, Penalty, as_term

TUBE = EpsilonInsensitive(0.1)


def as_targets(y: Any, rows: int) -> tuple[Floats, tuple[Any, ...]]:
    targets = as_vector(y, "y", rows)
    if np.abs(targets).max() > LARGEST:
        raise InvalidProblem("y is too large for double precision. Scale it.")
    return targets, REGRESSION


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Regression(Problem):
    """Minimise a penalty plus Σ c_i·loss(r_i), for the residuals r_i = y_i − ⟨w, Φ(x_i)⟩ − b.

    Parameters
    ----------
    X : array or sparse matrix
        One row an example. With a precomputed kernel, the Gram matrix.
    y : array
        One number a row: the target.
    C : float
        The cost of a unit of loss. The costs c = C·sample_weight are kept as `costs`.
    loss : term
        `EpsilonInsensitive`, `SquaredEpsilonInsensitive`, `Huber`, `Quantile` or `Squared` of
        `terms`; a sum of them; or your own.
    kernel : Linear, RBF, Polynomial or Precomputed
        It defines the feature map Φ.
    fit_bias : bool
        Whether the bias b is free. If it is not, it is 0.
    penalty : {"squared", "norm"} or a term
        ½‖w‖², or ‖w‖. Or `terms.L1()`, `terms.ElasticNet(r)` or `terms.Ball(radius)`.
    sample_weight : array, optional
        One weight a row. A weight of 0 drops its row.
    constraints : list of terms
        Any of `terms.Bounds`, `terms.LinearConstraint` and `terms.ScoreConstraint`.

    Examples
    --------
    >>> import svmopt as so
    >>> solution = so.solve(so.Regression([[0], [1], [2]], [1, 3, 5], C=10))
    >>> solution.model.predict([[3]]).round(2)
    array([6.8])
    """

    C: float
    loss: Loss
    penalty: str | Penalty
    sample_weight: Floats | None
    costs: Floats

    _kind = "Regression"
    _options = ("C", "fit_bias", "penalty", "loss", "sample_weight", "constraints")
    _as_y = staticmethod(as_targets)

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        C: float = 1.0,
        loss: Loss = TUBE,
        kernel: Kernel = LINEAR,
        fit_bias: bool = True,
        penalty: str | Penalty = "squared",
        sample_weight: Any = None,
        constraints: Any = (),
    ) -> None:
        self._set_data(X, y, kernel)
        self._set_options(C, fit_bias, penalty, loss, sample_weight, constraints)

    def _set_options(
        self, C: Any, fit_bias: Any, penalty: Any, loss: Any, sample_weight: Any, constraints: Any
    ) -> None:
        set_costs(self, C, sample_weight)
        vars(self).update(
            fit_bias=as_flag(fit_bias, "fit_bias"),
            penalty=as_penalty(penalty, self.kernel),
            loss=as_residual_loss(loss),
            constraints=as_constraints(constraints, self.X, self.kernel, self._names),
        )

    @staticmethod
    def _lower(
        X: Rows,
        y: Floats,
        kernel: Kernel,
        C: float,
        fit_bias: bool,
        penalty: Any,
        loss: Any,
        sample_weight: Any = None,
        constraints: Any = (),
    ) -> StandardForm:
        # A piece falls short by target − sign·(y − g). Those that pull g upward come first.
        listed = exact_pieces(loss) if y.dtype == object else pieces_of(loss)  # for a proof
        sides = sorted((h for p in listed for h in halves(p)), key=lambda h: h.sign)
        pieces = [
            side._replace(
                sign=np.full(len(y), -side.sign),
                target=sum_rounded_up(side.target, y if side.sign < 0 else -y),
                floor=0.0,
            )
            for side in sides
        ]
        others = {"C": C, "fit_bias": fit_bias, "constraints": constraints}
        return StandardForm.of(X, kernel, as_term(penalty), pieces, sample_weight, **others)

    def _outline(self) -> notation.Outline:
        return notation.priced(self, pieces_of_excess(self.loss), loss=self.loss)

    def _parts(self, form: str) -> notation.Parts:
        if form == "dual":
            return notation.dual(self)
        outline, r = self._outline(), notation.residual(self)
        own = ({"r": "r"}, {"residual": f"rᵢ = {r} for all i"}) if form == "primal" else ({}, {})
        total = notation.summed(outline, "ℓ(rᵢ)" if form == "primal" else f"ℓ({r})")
        parts = notation.margin_primal(self, as_term(self.penalty), total, *own)
        return notation.defining(parts, notation.loss_legend(self, self.loss), *outline.legend)
