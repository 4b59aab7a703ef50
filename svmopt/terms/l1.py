"""The L1 penalty."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from svmopt.terms.base import Part, Penalty


@dataclass(frozen=True)
class L1(Penalty):
    """‖w‖₁, the sum of the weights' magnitudes. It sets weights to 0. Only for the linear kernel.

    Examples
    --------
    >>> import svmopt as so
    >>> so.SoftMargin([[0], [1]], [-1, 1], penalty=so.terms.L1()).penalty
    L1()
    """

    @property
    def l1_share(self) -> float:
        return 1.0

    def expression(self, cp: Any, w: Any) -> Part:
        return Part(cp.norm1(w))

    def conjugate(self, cp: Any, v: Any) -> Part:
        return Part(0, {"cube": cp.abs(v) <= 1})

    def symbols(self, w: str) -> Part:
        return Part(f"‖{w}‖₁")

    def conjugate_symbols(self) -> Part:
        return Part("", {"cube": "|vₖ| ≤ 1 for all k"})
