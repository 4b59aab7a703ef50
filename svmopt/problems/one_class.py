"""The one-class problem: separate unlabelled rows from the origin."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from svmopt.kernels import LINEAR, Kernel
from svmopt.models.model import ONE_CLASS
from svmopt.problems import notation
from svmopt.problems.base import Problem
from svmopt.problems.form import StandardForm
from svmopt.problems.weights import priced, set_costs, set_nu, total_weight
from svmopt.support.arrays import Floats, Rows
from svmopt.support.validation import read_only
from svmopt.terms import Piece, SquaredNorm


@dataclass(frozen=True, eq=False, init=False, repr=False)
class OneClass(Problem):
    """Minimise ½‖w‖² − νWρ + Σ c_i·max(0, ρ − ⟨w, Φ(x_i)⟩). The model's bias is −ρ.

    The c_i are the sample weights, and W is their sum. At most a share ν of the weight has a
    negative score, and at least that share is on support vectors.

    Parameters
    ----------
    X : array or sparse matrix
        One row an example. With a precomputed kernel, the Gram matrix.
    nu : float
        ν, more than 0 and at most 1.
    kernel : Linear, RBF, Polynomial or Precomputed
        It defines the feature map Φ.
    sample_weight : array, optional
        One weight a row. A weight of 0 drops its row.

    Examples
    --------
    >>> import svmopt as so
    >>> problem = so.OneClass([[0], [0.1], [0.2], [0.3]], kernel=so.RBF(1))
    >>> so.solve(problem).model.predict([[0.15], [5]])
    array([ 1, -1])
    """

    nu: float
    sample_weight: Floats | None
    costs: Floats

    _kind = "OneClass"
    _options = ("nu", "sample_weight")

    def __init__(
        self, X: Any, *, nu: float = 0.5, kernel: Kernel = LINEAR, sample_weight: Any = None
    ) -> None:
        self._set_data(X, None, kernel)
        self._set_options(nu, sample_weight)

    @staticmethod
    def _as_y(y: Any, rows: int) -> tuple[Floats, tuple[Any, ...]]:
        return read_only(np.ones(rows)), ONE_CLASS

    def _set_options(self, nu: Any, sample_weight: Any) -> None:
        set_costs(self, 1.0, sample_weight)
        set_nu(self, nu)
        vars(self)["fit_bias"] = True

    @staticmethod
    def _lower(
        X: Rows, y: Floats, kernel: Kernel, nu: float, sample_weight: Any = None
    ) -> StandardForm:
        price = priced("bias_price", Fraction(nu) * total_weight(sample_weight, y > 0), nu)
        pieces = [Piece(y, np.zeros(len(y)), ceiling=1.0)]
        return StandardForm.of(
            X, kernel, SquaredNorm(), pieces, sample_weight, fit_bias=True, **price
        )

    def _outline(self) -> notation.Outline:
        rho = notation.Level("ρ", 1.0, {"ν": self.nu, "W": notation.total_weight(self)})
        return notation.priced(self, [Piece(target=0.0, ceiling=1.0)], level=rho, b="")

    def _parts(self, form: str) -> notation.Parts:
        """The "problem" is over ρ, and its "primal" over the model's bias."""
        if form == "dual":
            return notation.dual(self)
        outline, z = self._outline(), f"⟨w, {notation.row(self)}⟩"
        margins = {"margin": f"{z} ≥ ρ − sᵢ for all i", "nonnegative": "sᵢ ≥ 0 for all i"}
        total = "−νWρ + " + notation.summed(outline, "sᵢ")
        own = {"b": "b" if form == "primal" else "ρ", "slack": "s"}
        parts = notation.margin_primal(self, SquaredNorm(), total, own, margins)
        return notation.defining(parts, *outline.legend, "b = −ρ, the bias of the model")
