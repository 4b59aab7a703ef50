"""The squared hinge loss."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from svmopt.support.typesetting import Formula, formula, number
from svmopt.support.validation import as_number
from svmopt.terms.base import Loss, Piece


@dataclass(frozen=True)
class SquaredHinge(Loss):
    """max(0, at − z)² for the margin z.

    Parameters
    ----------
    at : float
        The margin from which a row pays nothing.

    Examples
    --------
    >>> import svmopt as so
    >>> so.SoftMargin([[0], [1]], [-1, 1], loss=so.terms.SquaredHinge()).loss
    'squared_hinge'
    """

    at: float = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "at", as_number(self.at, "at"))

    def definition(self, cp: Any, z: Any) -> Any:
        return cp.square(cp.pos(self.at - z))

    def pieces(self) -> list[Piece]:
        return [Piece(target=self.at, curvature=0.5)]

    def _formula(self) -> Formula:
        return formula(f"max(0, {number(self.at).text} − z)²".replace(" 0 − z", " −z"))
