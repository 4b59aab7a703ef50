"""The hinge with its corner rounded off."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from svmopt.support.typesetting import Formula, formula, number
from svmopt.support.validation import as_positive
from svmopt.terms.base import Loss, Piece


@dataclass(frozen=True)
class HuberHinge(Loss):
    """With s = max(0, 1 − z) for the margin z: s²/(2·delta) up to delta, and then s − delta/2.

    Parameters
    ----------
    delta : float
        The width of the rounded part, greater than 0.

    Examples
    --------
    >>> import svmopt as so
    >>> so.SoftMargin([[0], [1]], [-1, 1], loss=so.terms.HuberHinge(0.5)).loss
    HuberHinge(delta=0.5)
    """

    delta: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "delta", as_positive(self.delta, "delta"))

    def definition(self, cp: Any, z: Any) -> Any:
        return cp.huber(cp.pos(1 - z), self.delta) / (2 * self.delta)

    def pieces(self) -> list[Piece]:
        return [Piece(ceiling=1.0, curvature=self.delta)]

    def _formula(self) -> Formula:
        s, twice = "max(0, 1 − z)", number(2 * self.delta).text
        corner, offset = number(1 - self.delta).text, number(self.delta / 2).text
        return formula(f"[{s}²/{twice} for z ≥ {corner}, or else 1 − z − {offset}]")
