"""The polynomial kernel."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmopt.errors import InvalidProblem
from svmopt.kernels.base import Differentiable, ExactBlock, Kernel, Sums
from svmopt.kernels.evaluator import Evaluator, InnerProducts, compacted
from svmopt.support.arrays import Floats, Rows, dense, squared_norms
from svmopt.support.typesetting import Formula, number, scripted
from svmopt.support.validation import as_count, as_number, as_positive


@dataclass(frozen=True)
class Polynomial(Kernel):
    """The polynomial kernel, K(x, x') = (gamma ⟨x, x'⟩ + coef0) ^ degree.

    Parameters
    ----------
    degree : int
        At least 1.
    gamma : float
        Greater than 0.
    coef0 : float
        At least 0, since below that the problem is not convex.

    Examples
    --------
    >>> import svmopt as so
    >>> so.Model(so.Polynomial(2, 1, 1), centers=[[2]], coef=[1]).decision_function([[3]])
    array([49.])
    """

    degree: int
    gamma: float
    coef0: float

    name = "polynomial"

    def __post_init__(self) -> None:
        object.__setattr__(self, "degree", as_count(self.degree, "degree"))
        gamma, coef0 = as_positive(self.gamma, "gamma"), as_number(self.coef0, "coef0")
        self._set_doubles(gamma=gamma, coef0=coef0)
        if self.coef0 < 0:
            raise InvalidProblem(
                f"coef0 must be at least 0, not {self.coef0}: below that the kernel is "
                "indefinite and the problem is not convex."
            )

    def diagonal(self, X: Rows) -> Floats:
        return (self.gamma * squared_norms(X) + self.coef0) ** self.degree

    def definition(self) -> Formula:
        base = "(" + number(self.gamma) + "⟨x, x′⟩ + " + number(self.coef0) + ")"
        return scripted(base, "^", str(self.degree))

    def evaluator(self, X: Rows) -> Evaluator:
        return InnerProducts(self._of_products, *compacted(X))

    def direct_sums(self, centers: Rows, weights: Floats, *, compiled: bool) -> Sums:
        right = np.ascontiguousarray(dense(centers).T)
        return lambda rows: self._of_products(rows @ right) @ weights

    def exact_block(self, X: Rows, columns: Sequence[int]) -> ExactBlock:
        from flint import fmpq_mat

        from svmopt.kernels.rational import exact, exact_products

        products, gamma, coef0 = exact_products(X, columns), exact(self.gamma), exact(self.coef0)

        def block(rows: list[int]) -> Any:
            entries = [(gamma * entry + coef0) ** self.degree for entry in products(rows).entries()]
            return fmpq_mat(len(rows), len(columns), entries)

        return block

    def differentiable(self) -> Differentiable:
        return Differentiable(self.gamma, decay=0, steepness=self.degree, features=self._features)

    def _of_products(self, products: Floats) -> Floats:
        return _power(self.gamma * products + self.coef0, self.degree)

    def _features(
        self, products: Floats, row_squares: Floats, center_squares: Floats, log_amplitudes: Floats
    ) -> tuple[Floats, Floats]:
        products += self.coef0
        slopes = np.broadcast_to(np.exp(log_amplitudes), products.shape)
        for _ in range(self.degree - 1):
            slopes = slopes * products
        return slopes * products, slopes


def _power(base: Floats, degree: int) -> Floats:
    """By squaring: NumPy's general power is twenty times slower."""
    if degree == 1:
        return base
    half = _power(base * base, degree // 2)
    return half * base if degree % 2 else half
