"""The norm itself, as a penalty."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from svmopt.terms.base import Part, Penalty


@dataclass(frozen=True)
class Norm(Penalty):
    """‖w‖. Its conjugate confines v to the unit ball."""

    degree = 1

    def value(self, norm: float) -> float:
        return norm

    def expression(self, cp: Any, w: Any) -> Part:
        return Part(cp.norm(w))

    def conjugate(self, cp: Any, v: Any) -> Part:
        return Part(0, {"ball": cp.norm(v) <= 1})

    def symbols(self, w: str) -> Part:
        return Part(f"‖{w}‖")

    def conjugate_symbols(self) -> Part:
        return Part("", {"ball": "‖v‖ ≤ 1"})
