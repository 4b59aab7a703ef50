"""A limit on the norm, in place of a price on it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from svmopt.terms.base import Part, Penalty


@dataclass(frozen=True)
class Ball(Penalty):
    """0 where ‖w‖ ≤ R, the radius, and infinite elsewhere. Its conjugate is R‖v‖."""

    radius: float

    degree = 0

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
