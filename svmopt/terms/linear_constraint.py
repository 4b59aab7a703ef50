"""Limits on linear combinations of the weights."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmopt.support.arrays import Floats, Rows
from svmopt.support.validation import as_matrix
from svmopt.terms.constraint import (
    Constraint,
    Symbols,
    as_side,
    matrix_symbols,
    names_of,
    spread_sides,
)


@dataclass(frozen=True, eq=False, repr=False)
class LinearConstraint(Constraint):
    """lower ≤ A w ≤ upper. The bias has no part in it. Only for the linear kernel.

    Parameters
    ----------
    A : array or sparse matrix
        One row a constraint, and one column a feature. A vector is one row.
    lower, upper : float or array
        One limit for all rows of A, or one for each. Equal limits make an equality.

    Examples
    --------
    >>> import svmopt as so
    >>> so.terms.LinearConstraint([1, 1], lower=1, upper=1)  # the weights add up to 1
    LinearConstraint(A=[[1.0, 1.0]], lower=1.0, upper=1.0)
    """

    A: Any
    lower: Any = -math.inf
    upper: Any = math.inf

    def __post_init__(self) -> None:
        A = as_matrix(self.A, "A")
        lower, upper = as_side(self.lower, "lower"), as_side(self.upper, "upper")
        spread_sides(lower, upper, A.shape[0], "rows in A")
        vars(self).update(A=A, lower=lower, upper=upper, _names=names_of(self.A))

    def _coefficients(self, image: Callable[[Rows], Rows], width: int) -> tuple[Rows, Floats]:
        return self.A, np.zeros(self.A.shape[0])

    def _symbols(self, k: str, image: str) -> Symbols:
        return Symbols(f"A{k}w", f"A{k}ᵀλ{k}", "", [f"A{k} = " + matrix_symbols(self.A)])
