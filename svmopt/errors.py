"""Everything that svmopt raises or warns of."""

from __future__ import annotations

from fractions import Fraction
from typing import Any


class SvmoptError(Exception):
    """The base of all our errors."""


class InvalidProblem(SvmoptError, ValueError):
    """The data or the options do not describe a problem that can be solved."""


class NotSeparable(SvmoptError):
    """No hard margin exists.

    `witness` holds one fraction α_i ≥ 0 a row, with Σα = 1 and Σ α_i y_i Φ(x_i) = 0 exactly, and
    Σ α_i y_i = 0 if the bias is free. A separator would make Σ α_i y_i g(x_i) both 0 and positive.
    """

    def __init__(
        self, message: str = "No hard margin exists.", witness: tuple[Fraction, ...] = ()
    ) -> None:
        super().__init__(message)
        self.witness = witness


class Unbounded(SvmoptError):
    """The objective has no minimum: adding multiples of the Model `ray` lowers it for ever."""

    def __init__(self, message: str = "The objective has no minimum.", ray: Any = None) -> None:
        super().__init__(message)
        self.ray = ray


class SolverFailed(SvmoptError):
    """A solver gave no answer at all."""


class InvalidProof(SvmoptError):
    """A proof does not hold for the problem against which it was checked."""


class FormatError(SvmoptError):
    """A file does not hold what it should."""


class ConvergenceWarning(UserWarning):
    """A solve ended before the checker could certify the gap that was asked for."""
