"""The four kernels, as plain data. `gram.py` evaluates them, and so does the checker, apart."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeAlias

from svmopt.errors import InvalidProblem
from svmopt.support.validation import as_count, as_number, as_positive


@dataclass(frozen=True)
class Linear:
    """K(x, x') = ⟨x, x'⟩."""


@dataclass(frozen=True)
class RBF:
    """K(x, x') = exp(−gamma ‖x − x'‖²)."""

    gamma: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "gamma", as_positive(self.gamma, "gamma"))


@dataclass(frozen=True)
class Polynomial:
    """K(x, x') = (gamma ⟨x, x'⟩ + coef0) ^ degree."""

    degree: int
    gamma: float
    coef0: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "degree", as_count(self.degree, "degree"))
        object.__setattr__(self, "gamma", as_positive(self.gamma, "gamma"))
        object.__setattr__(self, "coef0", as_number(self.coef0, "coef0"))
        if self.coef0 < 0:
            raise InvalidProblem(
                f"coef0 must be at least 0, not {self.coef0}: below that the kernel is "
                "indefinite and the problem is not convex."
            )


@dataclass(frozen=True)
class Precomputed:
    """X is the Gram matrix itself. Centres are row indices; `predict` takes K(new, training)."""


Kernel: TypeAlias = Linear | RBF | Polynomial | Precomputed


def as_kernel(kernel: Any) -> Kernel:
    if not isinstance(kernel, Kernel):
        raise InvalidProblem(
            "kernel must be Linear(), RBF(gamma), Polynomial(degree, gamma, coef0) or "
            f"Precomputed(), not {kernel!r}."
        )
    return kernel
