"""The polynomial kernel."""

from __future__ import annotations

from dataclasses import dataclass

from svmopt.errors import InvalidProblem
from svmopt.kernels.base import Kernel
from svmopt.support.arrays import Floats, Rows, squared_norms
from svmopt.support.typesetting import Formula, number, scripted
from svmopt.support.validation import as_count, as_number, as_positive


@dataclass(frozen=True)
class Polynomial(Kernel):
    """K(x, x') = (gamma ⟨x, x'⟩ + coef0) ^ degree."""

    degree: int
    gamma: float
    coef0: float

    name = "polynomial"

    def __post_init__(self) -> None:
        object.__setattr__(self, "degree", as_count(self.degree, "degree"))
        object.__setattr__(self, "gamma", as_positive(self.gamma, "gamma"))
        object.__setattr__(self, "coef0", as_number(self.coef0, "coef0"))
        if self.coef0 < 0:
            raise InvalidProblem(
                f"coef0 must be at least 0, not {self.coef0}: below that the kernel is "
                "indefinite and the problem is not convex."
            )

    def diagonal(self, X: Rows) -> Floats:
        return (self.gamma * squared_norms(X) + self.coef0) ** self.degree

    def definition(self) -> Formula:
        base = "(" + number(self.gamma) + "⟨x, x′⟩ + " + number(self.coef0) + ")"
        return scripted(base, "^", str(self.degree))
