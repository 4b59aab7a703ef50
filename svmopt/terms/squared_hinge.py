"""The squared hinge loss."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from svmopt.support.arrays import Floats
from svmopt.terms.base import Loss, Part, Piece


@dataclass(frozen=True)
class SquaredHinge(Loss):
    """max(0, 1 − z)², where z is a row's margin. Its conjugate is α²/(4c)."""

    def pieces(self, y: Floats) -> list[Piece]:
        return [Piece(y, np.ones(len(y)), curvature=0.5)]

    def expression(self, cp: Any, slack: Any, c: Floats) -> Part:
        return Part(c @ cp.square(slack))

    def conjugate(self, cp: Any, alpha: Any, c: Floats) -> Part:
        return Part((1 / (4 * c[c > 0])) @ cp.square(alpha[c > 0]))

    def symbol(self, slack: str) -> str:
        return f"{slack}²"

    def conjugate_symbols(self, c: str) -> Part:
        return Part(f"Σᵢ αᵢ²/(4{c})")
