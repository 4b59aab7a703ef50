"""The Gaussian radial basis function.

Its matrix in floating point is in `rbf_evaluators`, which `compiled_rbf` speeds up. Here are its
values in FLINT's precision, and those for a few centres, where preparing the rows would not pay.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmopt.kernels.base import Differentiable, ExactBlock, Kernel, Sums
from svmopt.kernels.evaluator import Evaluator
from svmopt.kernels.rbf_evaluators import in_numpy, rbf_evaluator
from svmopt.support.arrays import Floats, Rows, dense, squared_norms
from svmopt.support.typesetting import Formula, number
from svmopt.support.validation import as_positive

# `direct_sums` does not centre the rows, so ‖x‖² − 2⟨x, c⟩ + ‖c‖² cancels. Only γ‖c‖² needs a
# limit: a much longer row is so far from c that the kernel is zero.
DIRECT_LIMIT = 100.0
LEAST_GAMMA = 1e-300  # below it, ‖x‖² can overflow for a row that is near a centre
LEAST_EXPONENT = -40.0  # products with anything less could be subnormal, and slow


@dataclass(frozen=True)
class RBF(Kernel):
    """The Gaussian kernel, K(x, x') = exp(−gamma ‖x − x'‖²).

    Parameters
    ----------
    gamma : float
        Greater than 0. The larger it is, the shorter the reach of each centre.

    Examples
    --------
    >>> import svmopt as so
    >>> so.Model(so.RBF(0.5), centers=[[0]], coef=[1]).decision_function([[0], [2]]).round(3)
    array([1.   , 0.135])
    """

    gamma: float

    name = "rbf"
    is_rational = False
    is_strictly_definite = True
    is_radial = True

    def __post_init__(self) -> None:
        self._set_doubles(gamma=as_positive(self.gamma, "gamma"))

    def largest_product(self, X: Rows) -> float:
        return float(squared_norms(X).max())

    def diagonal(self, X: Rows) -> Floats:
        return np.ones(X.shape[0])

    def definition(self) -> Formula:
        return "exp(−" + number(self.gamma) + "‖x − x′‖²)"

    def evaluator(self, X: Rows) -> Evaluator:
        return rbf_evaluator(self.gamma, X, in_numpy)

    def compiled_evaluator(self, X: Rows) -> Evaluator:
        from svmopt.kernels.compiled_rbf import in_compiled_code

        return rbf_evaluator(self.gamma, X, in_compiled_code)

    def direct_sums(self, centers: Rows, weights: Floats, *, compiled: bool) -> Sums | None:
        with np.errstate(over="ignore"):
            center_squares = self.gamma * squared_norms(centers)
        if center_squares.max() > DIRECT_LIMIT or self.gamma < LEAST_GAMMA:
            return None
        right, exp_times = self.gamma * np.ascontiguousarray(dense(centers).T) * 2, _exp_times
        if compiled and weights.ndim == 1:
            from svmopt.kernels.compiled_rbf import exp_times

        def sums(rows: Rows) -> Floats:
            with np.errstate(over="ignore", invalid="ignore"):
                row_squares = self.gamma * squared_norms(rows)
                products, far = rows @ right, np.isinf(row_squares)
            products[far], row_squares[far] = 0.0, 1e3  # or ∞ − ∞ would give NaN where K is zero
            return exp_times(products, row_squares, center_squares, weights)

        return sums

    def exact_block(self, X: Rows, columns: Sequence[int]) -> ExactBlock:
        from flint import arb, arb_mat, fmpq_mat

        from svmopt.kernels.rational import exact, exact_products, exact_squared_norms

        products = exact_products(X, columns)
        right = fmpq_mat([[1] * len(columns), exact_squared_norms(X, columns)])

        def block(rows: list[int]) -> Any:
            squares = fmpq_mat([[square, 1] for square in exact_squared_norms(X, rows)]) * right
            exponents = arb_mat(2 * products(rows) - squares) * exact(self.gamma)
            return arb_mat(len(rows), len(columns), list(map(arb.exp, exponents.entries()))).mid()

        return block

    def differentiable(self) -> Differentiable:
        return Differentiable(self.gamma, decay=1, steepness=2, features=_features)


def _exponents(twice_products: Floats, row_squares: Floats, center_squares: Floats) -> Floats:
    """−‖x − c‖² = 2⟨x, c⟩ − ‖c‖² − ‖x‖², in place, for each row x and centre c."""
    twice_products -= center_squares
    twice_products -= row_squares[:, None]
    return twice_products


def _exp_times(products: Floats, down: Floats, across: Floats, weights: Floats) -> Floats:
    exponents = _exponents(products, down, across)
    return np.exp(exponents, out=exponents) @ weights


def _features(
    products: Floats, row_squares: Floats, center_squares: Floats, log_amplitudes: Floats
) -> tuple[Floats, Floats]:
    products *= 2
    exponents = _exponents(products, row_squares, center_squares - log_amplitudes)
    values = np.exp(np.maximum(exponents, LEAST_EXPONENT, out=exponents), out=exponents)
    return values, values
