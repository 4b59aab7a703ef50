"""A limit on the norm, in place of a price on it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from svmopt.errors import InvalidProblem
from svmopt.support.typesetting import Formula, number
from svmopt.support.validation import as_number
from svmopt.terms.base import Part, Penalty


@dataclass(frozen=True)
class Ball(Penalty):
    """0 where ‖w‖ ≤ R, the radius, and infinite elsewhere. So w is confined, and has no price.

    Parameters
    ----------
    radius : float
        R.

    Examples
    --------
    >>> import svmopt as so
    >>> so.SoftMargin([[0], [1]], [-1, 1], penalty=so.terms.Ball(2)).penalty
    Ball(radius=2.0)
    """

    radius: float

    degree = 0

    def __post_init__(self) -> None:
        unlimited = isinstance(self.radius, float) and self.radius == math.inf
        if not unlimited and as_number(self.radius, "radius") < 0:
            raise InvalidProblem(f"radius must be greater than 0, not {self.radius!r}.")
        object.__setattr__(self, "radius", float(self.radius))

    def value(self, norm: float) -> float:
        return 0.0

    def expression(self, cp: Any, w: Any) -> Part:
        return Part(0, {"ball": cp.norm(w) <= self.radius})

    def conjugate(self, cp: Any, v: Any) -> Part:
        return Part(self.radius * cp.norm(v))

    def symbols(self, w: str) -> Part:
        return Part("", {"ball": f"‖{w}‖ ≤ R"})

    def conjugate_symbols(self) -> Part:
        return Part("R‖v‖")

    def legend(self) -> list[Formula]:
        return ["R = " + number(self.radius)]
