"""The squared hinge loss."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from svmopt.support.arrays import Floats
from svmopt.support.validation import as_number
from svmopt.terms.base import Loss, Part, Piece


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

    def expression(self, cp: Any, slack: Any, c: Floats) -> Part:
        return Part(c @ cp.square(slack))

    def conjugate(self, cp: Any, alpha: Any, c: Floats) -> Part:
        return Part((1 / (4 * c[c > 0])) @ cp.square(alpha[c > 0]))

    def symbol(self, slack: str) -> str:
        return f"{slack}²"

    def conjugate_symbols(self, c: str) -> Part:
        return Part(f"Σᵢ αᵢ²/(4{c})")
