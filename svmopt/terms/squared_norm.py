"""The usual penalty."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from svmopt.terms.base import Part, Penalty


@dataclass(frozen=True)
class SquaredNorm(Penalty):
    """½‖w‖². It is its own conjugate, and at the optimum w = v."""

    degree = 2

    @property
    def l1_share(self) -> float:
        return 0.0

    def value(self, norm: float) -> float:
        return norm * norm / 2

    def expression(self, cp: Any, w: Any) -> Part:
        return Part(cp.sum_squares(w) / 2)

    def conjugate(self, cp: Any, v: Any) -> Part:
        return Part(cp.sum_squares(v) / 2)

    def symbols(self, w: str) -> Part:
        return Part(f"½‖{w}‖²")

    def conjugate_symbols(self) -> Part:
        return Part("½‖v‖²")
