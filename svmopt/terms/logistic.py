"""The logistic loss."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from svmopt.support.typesetting import Formula, formula
from svmopt.terms.base import Loss, Piece


@dataclass(frozen=True)
class Logistic(Loss):
    """ln(1 + exp(−z)) for the margin z, which makes the problem logistic regression.

    Examples
    --------
    >>> import svmopt as so
    >>> so.SoftMargin([[0], [1]], [-1, 1], loss=so.terms.Logistic()).loss
    Logistic()
    """

    def definition(self, cp: Any, z: Any) -> Any:
        return cp.logistic(-z)

    def pieces(self) -> list[Piece]:
        return [Piece(target=0.0, ceiling=1.0, logistic=True)]

    def _formula(self) -> Formula:
        return formula("ln(1 + exp(−z))")
