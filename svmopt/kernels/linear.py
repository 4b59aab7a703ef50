"""The linear kernel."""

from __future__ import annotations

from dataclasses import dataclass

from svmopt.kernels.base import Kernel
from svmopt.support.arrays import Floats, Rows, squared_norms


@dataclass(frozen=True)
class Linear(Kernel):
    """K(x, x') = ⟨x, x'⟩."""

    name = "linear"
    is_linear = True

    def diagonal(self, X: Rows) -> Floats:
        return squared_norms(X)

    def definition(self) -> None:
        return None


LINEAR = Linear()
