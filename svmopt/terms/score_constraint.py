"""Limits on the model's scores."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from svmopt.errors import InvalidProblem
from svmopt.support.validation import as_matrix, as_rows
from svmopt.terms.constraint import Constraint, as_side, spread_sides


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
        names = tuple(map(str, self.rows.columns)) if hasattr(self.rows, "columns") else None
        rows = as_rows(self.rows, "rows")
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
