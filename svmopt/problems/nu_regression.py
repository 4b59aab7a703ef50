"""Regression in a tube whose width is an unknown."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from svmopt.kernels import LINEAR, Kernel
from svmopt.problems import notation
from svmopt.problems.base import Problem
from svmopt.problems.form import StandardForm
from svmopt.problems.regression import as_targets
from svmopt.problems.weights import priced, set_costs, set_nu, total_weight
from svmopt.support.arrays import Floats, Rows
from svmopt.terms import Piece, SquaredNorm


@dataclass(frozen=True, eq=False, init=False, repr=False)
class NuRegression(Problem):
    """Minimise ``½‖w‖² + CνWε + Σ c_i·max(0, |r_i| − ε)``, where r_i = y_i − ⟨w, Φ(x_i)⟩ − b.

    The tube's half-width ε is an unknown. W is the sum of the sample weights. At most a share ν of
    the weight lies outside the tube, and at least that share is on support vectors.

    Parameters
    ----------
    X : array or sparse matrix
        One row an example. With a precomputed kernel, the Gram matrix.
    y : array
        One number a row: the target.
    nu : float
        ν, more than 0 and at most 1.
    C : float
        The cost of a unit of loss. The costs c = C·sample_weight are kept as `costs`.
    kernel : Linear, RBF, Polynomial or Precomputed
        It defines the feature map Φ.
    sample_weight : array, optional
        One weight a row. A weight of 0 drops its row.

    Examples
    --------
    >>> import svmopt as so
    >>> solution = so.solve(so.NuRegression([[0], [1], [2]], [1, 3, 5], C=10))
    >>> solution.model.predict([[3]]).round(2)
    array([7.])
    """

    nu: float
    C: float
    sample_weight: Floats | None
    costs: Floats

    _kind = "NuRegression"
    _options = ("nu", "C", "sample_weight")
    _as_y = staticmethod(as_targets)

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        nu: float = 0.5,
        C: float = 1.0,
        kernel: Kernel = LINEAR,
        sample_weight: Any = None,
    ) -> None:
        self._set_data(X, y, kernel)
        self._set_options(nu, C, sample_weight)

    def _set_options(self, nu: Any, C: Any, sample_weight: Any) -> None:
        set_costs(self, C, sample_weight)
        set_nu(self, nu)
        vars(self)["fit_bias"] = True

    @staticmethod
    def _lower(
        X: Rows, y: Floats, kernel: Kernel, nu: float, C: float, sample_weight: Any = None
    ) -> StandardForm:
        price = Fraction(C) * Fraction(nu) * total_weight(sample_weight, np.full(len(y), True))
        pieces = [
            Piece(np.full(len(y), sign), side, ceiling=1.0) for sign, side in ((1.0, y), (-1.0, -y))
        ]
        others = {"C": C, "fit_bias": True, **priced("level_price", price, nu)}  # the level is ε
        return StandardForm.of(X, kernel, SquaredNorm(), pieces, sample_weight, **others)

    def _outline(self) -> notation.Outline:
        price = {"C": self.C, "ν": self.nu, "W": notation.total_weight(self)}
        pieces = [Piece(sign, 0.0, ceiling=1.0) for sign in (1.0, -1.0)]
        return notation.priced(self, pieces, level=notation.Level("ε", -1.0, price))

    def _parts(self, form: str) -> notation.Parts:
        if form == "dual":
            return notation.dual(self)
        outline, r = self._outline(), notation.residual(self)
        own, residuals = {"epsilon": "ε"}, {}
        if form == "primal":
            own["r"], residuals["residual"], r = "r", f"rᵢ = {r} for all i", "rᵢ"
        total = "CνWε + " + notation.summed(outline, f"max(0, |{r}| − ε)")
        parts = notation.margin_primal(self, SquaredNorm(), total, own, residuals)
        return notation.defining(parts, *outline.legend)
