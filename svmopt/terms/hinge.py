"""The hinge loss."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from svmopt.support.arrays import Floats
from svmopt.terms.base import Loss, Part, Piece


@dataclass(frozen=True)
class Hinge(Loss):
    """max(0, 1 − z), where z is a row's margin. Its conjugate confines α to the box [0, c]."""

    def pieces(self, y: Floats) -> list[Piece]:
        return [Piece(y, np.ones(len(y)), ceiling=1.0)]

    def expression(self, cp: Any, slack: Any, c: Floats) -> Part:
        return Part(c @ slack)

    def conjugate(self, cp: Any, alpha: Any, c: Floats) -> Part:
        return Part(0, {"box": alpha <= c})

    def symbol(self, slack: str) -> str:
        return slack

    def conjugate_symbols(self, c: str) -> Part:
        return Part("", {"box": f"αᵢ ≤ {c} for all i"})
