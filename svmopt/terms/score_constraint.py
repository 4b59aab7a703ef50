"""Limits on the model's scores."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmopt.errors import InvalidProblem
from svmopt.support.arrays import Floats, Rows
from svmopt.support.typesetting import Formula
from svmopt.support.validation import as_matrix, as_rows
from svmopt.terms.constraint import (
    Constraint,
    Symbols,
    as_side,
    matrix_symbols,
    names_of,
    spread_sides,
)


@dataclass(frozen=True, eq=False, repr=False)
class ScoreConstraint(Constraint):
    """lower ≤ g(rows) ≤ upper, where g(x) = ⟨w, Φ(x)⟩ + b is the score. For any kernel.

    Parameters
    ----------
    rows : array or sparse matrix
        Points with the features of X. With a precomputed kernel, rows of the Gram matrix.
    lower, upper : float or array
        One limit for all, or one for each. Equal limits make an equality.
    weights : array, optional
        If given, the limits are on `weights @ g(rows)`. A matrix has one row a constraint.

    Examples
    --------
    >>> import svmopt as so
    >>> so.terms.ScoreConstraint([[0], [4]], upper=1, weights=[-1, 1])  # g(4) − g(0) ≤ 1
    ScoreConstraint(rows=[[0.0], [4.0]], upper=1.0, weights=[[-1.0, 1.0]])
    """

    rows: Any
    lower: Any = -math.inf
    upper: Any = math.inf
    weights: Any = None

    def __post_init__(self) -> None:
        rows, names = as_rows(self.rows, "rows"), names_of(self.rows)
        weights = None if self.weights is None else as_matrix(self.weights, "weights")
        if not rows.shape[0]:
            raise InvalidProblem("rows is empty, so there is no score to limit.")
        if weights is not None and weights.shape[1] != rows.shape[0]:
            raise InvalidProblem(
                f"weights has {weights.shape[1]} entries, but there are {rows.shape[0]} rows."
            )
        lower, upper = as_side(self.lower, "lower"), as_side(self.upper, "upper")
        spread_sides(lower, upper, (rows if weights is None else weights).shape[0], "scores")
        vars(self).update(rows=rows, lower=lower, upper=upper, weights=weights, _names=names)

    def _coefficients(self, image: Callable[[Rows], Rows], width: int) -> tuple[Rows, Floats]:
        ones = np.ones(self.rows.shape[0])
        if self.weights is None:
            return image(self.rows), ones
        return self.weights @ image(self.rows), self.weights @ ones

    def _symbols(self, k: str, image: str) -> Symbols:
        W, legend = "", list[Formula | str]([f"Z{k} = " + matrix_symbols(self.rows)])
        if self.weights is not None:
            W, legend = f"W{k}", [*legend, f"W{k} = " + matrix_symbols(self.weights)]
        on_rows = f"{W and W + 'ᵀ'}λ{k}"
        in_v = f"{image.format('Z' + k)}ᵀ{on_rows}"
        return Symbols(f"{W}g(Z{k})", in_v, f"1ᵀ{on_rows}", legend)
