"""The Gaussian radial basis function."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from svmopt.kernels.base import Kernel
from svmopt.support.arrays import Floats, Rows, squared_norms
from svmopt.support.typesetting import Formula, number
from svmopt.support.validation import as_positive


@dataclass(frozen=True)
class RBF(Kernel):
    """K(x, x') = exp(−gamma ‖x − x'‖²)."""

    gamma: float

    name = "rbf"
    is_rational = False
    is_strictly_definite = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "gamma", as_positive(self.gamma, "gamma"))

    def largest_product(self, X: Rows) -> float:
        return float(squared_norms(X).max())

    def diagonal(self, X: Rows) -> Floats:
        return np.ones(X.shape[0])

    def definition(self) -> Formula:
        return "exp(−" + number(self.gamma) + "‖x − x′‖²)"
