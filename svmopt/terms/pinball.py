"""The pinball loss."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from svmopt.errors import InvalidProblem
from svmopt.support.typesetting import Formula, factor, formula
from svmopt.support.validation import as_number
from svmopt.terms.base import Loss, Piece


@dataclass(frozen=True)
class Pinball(Loss):
    """max(1 − z, tau·(z − 1)) for the margin z. Rows beyond the margin pay too.

    Parameters
    ----------
    tau : float
        The slope beyond the margin, at least 0. With 0 this is the hinge.

    Examples
    --------
    >>> import svmopt as so
    >>> so.SoftMargin([[0], [1]], [-1, 1], loss=so.terms.Pinball(0.5)).loss
    Pinball(tau=0.5)
    """

    tau: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "tau", as_number(self.tau, "tau"))
        if self.tau < 0:
            raise InvalidProblem(f"tau must be at least 0, not {self.tau}.")

    def definition(self, cp: Any, z: Any) -> Any:
        return cp.maximum(1 - z, self.tau * (z - 1))

    def pieces(self) -> list[Piece]:
        return [Piece(ceiling=1.0, floor=-self.tau)]

    def _formula(self) -> Formula:
        return formula(f"max(1 − z, {factor(self.tau)}(z − 1))")
