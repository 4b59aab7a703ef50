"""What every kernel says about itself."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

from svmopt.errors import InvalidProblem
from svmopt.support.arrays import Floats, Indices, Rows
from svmopt.support.typesetting import Formula


@dataclass(frozen=True)
class Kernel:
    """K(x, x') = ⟨Φ(x), Φ(x')⟩. Other code asks these questions, and not which kernel it has."""

    name: ClassVar[str]  # in files, and on the command line
    is_linear: ClassVar[bool] = False  # Φ(x) = x, so w can be written down
    is_precomputed: ClassVar[bool] = False  # X is the Gram matrix, and a centre is a row's index
    is_rational: ClassVar[bool] = True  # its values on fractions are fractions
    is_strictly_definite: ClassVar[bool] = False  # distinct points have independent Φ(x)

    def training_data(self, X: Rows) -> Rows:
        """X as a problem stores it, or InvalidProblem if this kernel cannot train on it."""
        return X

    def largest_product(self, X: Rows) -> float:
        """The greatest number that evaluating the kernel on these rows can meet."""
        return float(self.diagonal(X).max())

    def diagonal(self, X: Rows) -> Floats:
        """K(x, x) for each row."""
        raise NotImplementedError

    def subset(self, X: Rows, rows: Indices) -> Rows:
        """The training data that consists of these rows."""
        return X[rows]

    def definition(self) -> Formula | None:
        """K(x, x′) in symbols, if it needs any."""
        raise NotImplementedError


def as_kernel(kernel: Any) -> Kernel:
    if not isinstance(kernel, Kernel):
        raise InvalidProblem(
            "kernel must be Linear(), RBF(gamma), Polynomial(degree, gamma, coef0) or "
            f"Precomputed(), not {kernel!r}."
        )
    return kernel
