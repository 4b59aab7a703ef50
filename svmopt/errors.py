"""Everything that svmopt raises or warns of."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

from svmopt.support.encoding import PrintsAnywhere


class SvmoptError(PrintsAnywhere):
    """The base of all our errors: catch it to catch any of them.

    Examples
    --------
    >>> import svmopt as so
    >>> issubclass(so.NotSeparable, so.SvmoptError)
    True
    """


class InvalidProblem(SvmoptError, ValueError):
    """The data or the options do not describe a problem that can be solved.

    Examples
    --------
    >>> import svmopt as so
    >>> so.RBF(gamma=0)
    Traceback (most recent call last):
    svmopt.errors.InvalidProblem: gamma must be greater than 0, not 0.
    """


class Infeasible(SvmoptError):
    """No model meets all of the problem's constraints.

    Parameters
    ----------
    message : str
        Which constraints are in conflict.
    witness : named tuple
        Fractions that prove it: `dual` has one for each row, and `prices` a tuple for each
        constraint. With these multipliers, the constraints add up to one that no model meets.

    Examples
    --------
    >>> import svmopt as so
    >>> try:
    ...     so.solve(so.HardMargin([[0], [1]], [1, -1], constraints=[so.terms.Bounds(lower=0)]))
    ... except so.Infeasible as error:
    ...     print(*error.witness.dual, *error.witness.prices[0])
    1/3 1/3 1/3
    """

    def __init__(
        self, message: str = "The constraints cannot all hold.", witness: Any = ()
    ) -> None:
        super().__init__(message)
        self.witness = witness


class NotSeparable(Infeasible):
    """No hard margin exists.

    Parameters
    ----------
    message : str
        What is wrong, and what to do.
    witness : tuple of Fraction
        One α_i ≥ 0 a row, with Σα = 1 and Σ α_i y_i Φ(x_i) = 0 exactly, and Σ α_i y_i = 0 if the
        bias is free. A separator would make Σ α_i y_i g(x_i) both 0 and positive.

    Examples
    --------
    >>> import svmopt as so
    >>> try:
    ...     so.solve(so.HardMargin([[0], [1], [2]], [1, -1, 1]))
    ... except so.NotSeparable as error:
    ...     print(*error.witness)
    1/4 1/2 1/4
    """

    def __init__(
        self, message: str = "No hard margin exists.", witness: tuple[Fraction, ...] = ()
    ) -> None:
        super().__init__(message, witness)


class Unbounded(SvmoptError):
    """The objective has no minimum.

    Parameters
    ----------
    message : str
        What is wrong, and what to do.
    ray : Model
        Adding multiples of it lowers the objective for ever.

    Examples
    --------
    >>> import svmopt as so
    >>> problem = so.BiasOptimized([[-1], [1]], [-1, 1], so.Model.linear([1]), radius=float("inf"))
    >>> try:
    ...     so.solve(problem)
    ... except so.Unbounded as error:
    ...     print(error.ray.predict([[-1], [1]]))
    [-1  1]
    """

    def __init__(self, message: str = "The objective has no minimum.", ray: Any = None) -> None:
        super().__init__(message)
        self.ray = ray


class SolverFailed(SvmoptError):
    """A solver gave no answer at all.

    Examples
    --------
    >>> import svmopt as so
    >>> teacher = so.Model.linear([1])
    >>> so.sparsify(so.BiasOptimized([[-1], [1]], [-1, 1], teacher, radius=0.1))
    Traceback (most recent call last):
    svmopt.errors.SolverFailed: f is still above eps = 0.5 ... raise radius or eps.
    """


class InvalidProof(SvmoptError):
    """A proof does not hold for the problem against which it was checked.

    Examples
    --------
    >>> import svmopt as so
    >>> proof = so.prove(so.HardMargin([[0], [1]], [-1, 1]))
    >>> so.verify(proof, so.HardMargin([[0], [2]], [-1, 1]))
    Traceback (most recent call last):
    svmopt.errors.InvalidProof: ...
    """


class FormatError(SvmoptError):
    """A file does not hold what it should.

    Examples
    --------
    >>> import svmopt as so
    >>> so.load(so.__file__)  # which is no model
    Traceback (most recent call last):
    svmopt.errors.FormatError: ...
    """


class DataWarning(PrintsAnywhere, UserWarning):
    """It may quote a file's name or its content."""


class ConvergenceWarning(PrintsAnywhere, UserWarning):
    """A solve ended before the checker could certify the gap that was asked for.

    Examples
    --------
    >>> import svmopt as so
    >>> import warnings
    >>> problem = so.SoftMargin([[0], [1], [2], [4]], [-1, 1, -1, 1])
    >>> with warnings.catch_warnings(action="error", category=so.ConvergenceWarning):
    ...     so.solve(problem, so.Subgradient(), max_iter=1)
    Traceback (most recent call last):
    svmopt.errors.ConvergenceWarning: ...
    """
