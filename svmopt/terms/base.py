"""What every term says about itself: as data, in CVXPY, and in symbols.

The solvers and the checker read the data. The CVXPY expression is written apart from it, from the
textbook definition, so that each tests the other. `cp` is passed in, since CVXPY is slow to load.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple

from svmopt.support.arrays import Floats


class Piece(NamedTuple):
    """Row i falls short by e = target_i − sign_i·g(x_i). At a cost of 1 it pays

        max over 0 ≤ α ≤ ceiling of  αe − ½·curvature·α².

    With no ceiling and no curvature that is infinite for e > 0: the piece is a constraint.
    """

    sign: Floats
    target: Floats
    ceiling: float = math.inf
    curvature: float = 0.0


class Part(NamedTuple):
    """What a term adds to an objective, and the named constraints that come with it."""

    value: Any
    constraints: Mapping[str, Any] = MappingProxyType({})


@dataclass(frozen=True)
class Loss:
    """Σ c_i·loss(s_i), for the costs c and the slacks s. The dual subtracts its conjugate."""

    def pieces(self, y: Floats) -> list[Piece]:
        raise NotImplementedError

    def expression(self, cp: Any, slack: Any, c: Floats) -> Part:
        raise NotImplementedError

    def conjugate(self, cp: Any, alpha: Any, c: Floats) -> Part:
        raise NotImplementedError

    def symbol(self, slack: str) -> str:
        raise NotImplementedError

    def conjugate_symbols(self, c: str) -> Part:
        raise NotImplementedError


@dataclass(frozen=True)
class Penalty:
    """P(w), a function of ‖w‖. The dual subtracts its conjugate, P*(v)."""

    degree: ClassVar[int]  # P(tw) = t^degree·P(w), wherever both are finite

    def value(self, norm: float) -> float:
        """P(w), for a w at which it is finite. The checker has its own."""
        raise NotImplementedError

    def expression(self, cp: Any, w: Any) -> Part:
        raise NotImplementedError

    def conjugate(self, cp: Any, v: Any) -> Part:
        raise NotImplementedError

    def symbols(self, w: str) -> Part:
        raise NotImplementedError

    def conjugate_symbols(self) -> Part:
        raise NotImplementedError
