"""The ν-parameterised margin."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from svmopt.errors import InvalidProblem
from svmopt.kernels import LINEAR, Kernel
from svmopt.problems import notation
from svmopt.problems.base import Problem
from svmopt.problems.form import StandardForm
from svmopt.problems.weights import priced, set_costs, set_nu, total_weight
from svmopt.support.arrays import Floats, Rows
from svmopt.terms import Piece, SquaredNorm


@dataclass(frozen=True, eq=False, init=False, repr=False)
class NuMargin(Problem):
    """Minimise ½‖w‖² − νWρ + Σ c_i·max(0, ρ − z_i), where z_i = y_i(⟨w, Φ(x_i)⟩ + b).

    The margin ρ is an unknown. The c_i are the sample weights, and W is their sum. At most a share
    ν of the weight has z_i < ρ, and at least that share is on support vectors.

    Parameters
    ----------
    X : array or sparse matrix
        One row an example. With a precomputed kernel, the Gram matrix.
    y : array
        One label a row, of two kinds. The greater one counts as +1, and the lesser as −1.
    nu : float
        ν, more than 0 and at most twice the lighter class's share of the weight.
    kernel : Linear, RBF, Polynomial or Precomputed
        It defines the feature map Φ.
    sample_weight : array, optional
        One weight a row. A weight of 0 drops its row.

    Examples
    --------
    >>> import svmopt as so
    >>> round(so.solve(so.NuMargin([[0], [1], [3], [4]], [-1, -1, 1, 1])).objective, 4)
    -2.0
    """

    nu: float
    sample_weight: Floats | None
    costs: Floats

    _kind = "NuMargin"
    _options = ("nu", "sample_weight")

    def __init__(
        self, X: Any, y: Any, *, nu: float = 0.5, kernel: Kernel = LINEAR, sample_weight: Any = None
    ) -> None:
        self._set_data(X, y, kernel)
        self._set_options(nu, sample_weight)

    def _set_options(self, nu: Any, sample_weight: Any) -> None:
        set_costs(self, 1.0, sample_weight)
        set_nu(self, nu)
        vars(self)["fit_bias"] = True
        weights = [total_weight(self.sample_weight, self.y == sign) for sign in (1, -1)]
        most = float(2 * min(weights) / sum(weights))
        if self.nu > most * (1 + 1e-15):
            raise InvalidProblem(
                f"nu = {self.nu:g} is infeasible: it may be at most {most:.6g}, twice the lighter "
                "class's share. Beyond that the objective has no minimum."
            )

    @staticmethod
    def _lower(
        X: Rows, y: Floats, kernel: Kernel, nu: float, sample_weight: Any = None
    ) -> StandardForm:
        weights = [total_weight(sample_weight, y == sign) for sign in (1, -1)]
        # A ν that passes twice the lighter share by rounding alone means that share itself. A proof
        # states the share, so its ν, which is a Fraction, is taken at its word.
        total = Fraction(nu) * sum(weights)
        total = total if isinstance(nu, Fraction) else min(total, 2 * min(weights))
        price = priced("level_price", total, nu)
        pieces = [Piece(y, np.zeros(len(y)), ceiling=1.0)]  # the level is −ρ
        return StandardForm.of(
            X, kernel, SquaredNorm(), pieces, sample_weight, fit_bias=True, level_sign=-1.0, **price
        )

    def _outline(self) -> notation.Outline:
        rho = notation.Level("ρ", 1.0, {"ν": self.nu, "W": notation.total_weight(self)})
        return notation.priced(self, [Piece(target=0.0, ceiling=1.0)], level=rho)

    def _parts(self, form: str) -> notation.Parts:
        if form == "dual":
            return notation.dual(self)
        outline, z = self._outline(), notation.margin(self, "w", "b")
        margins = {"margin": f"{z} ≥ ρ − sᵢ for all i", "nonnegative": "sᵢ ≥ 0 for all i"}
        total, own = "−νWρ + " + notation.summed(outline, "sᵢ"), {"rho": "ρ", "slack": "s"}
        parts = notation.margin_primal(self, SquaredNorm(), total, own, margins)
        return notation.defining(parts, *outline.legend)
