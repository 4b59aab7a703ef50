"""What every term says about itself: as data, in CVXPY, and in symbols.

The solvers and the checker read the data. The CVXPY expression is written apart from it, from the
textbook definition, so that each tests the other. `cp` is passed in, since CVXPY is slow to load.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple

from svmopt.support.typesetting import Formula, factor, joined, verbatim
from svmopt.support.unrounded import NotesRounding, is_in_doubles
from svmopt.support.validation import as_positive


class Piece(NamedTuple):
    """One convex piece of a loss of the margin z. It falls short by e = target − sign·z, and pays

        multiple × the greatest αe − ½·curvature·α², over floor ≤ α ≤ ceiling.

    So it is 0 at e = 0, and its slope in e is e/curvature, kept between `floor` and `ceiling`.

    Parameters
    ----------
    sign : {1, -1}
        1 for a piece that pays when z is too small, and −1 when it is too large.
    target : float
        It is 0 where sign·z has this value.
    ceiling : float
        The greatest slope, at least 0. With none and no curvature, the piece is a constraint.
    curvature : float
        At least 0. With 0, the piece has a corner at e = 0.
    floor : float
        The least slope, at most 0.
    multiple : float
        A factor on the whole piece.
    logistic : bool
        If so, it pays multiple × ln(1 + exp(e)) instead. The ceiling must then be 1.

    Examples
    --------
    >>> import svmopt as so
    >>> so.terms.Hinge().pieces() == [so.terms.Piece(target=1, ceiling=1)]
    True
    """

    sign: Any = 1.0
    target: Any = 1.0
    ceiling: float = math.inf
    curvature: float = 0.0
    floor: float = 0.0
    multiple: float = 1.0
    logistic: bool = False


class Part(NamedTuple):
    """What a term adds to an objective, and the named constraints that come with it."""

    value: Any
    constraints: Mapping[str, Any] = MappingProxyType({})


class Loss(NotesRounding):
    """A convex function of the margin z. Losses add, and scale by a positive number.

    A loss of your own is a subclass with two methods. `definition(cp, z)` gives its value for each
    entry of the CVXPY expression z, and `pieces()` lists the pieces whose sum it is.

    Examples
    --------
    >>> import svmopt as so
    >>> so.terms.Hinge() + 2 * so.terms.Hinge(at=0)
    Hinge(at=1.0) + 2.0 * Hinge(at=0.0)
    """

    __array_ufunc__ = None  # so that a NumPy number times a loss is a loss

    def __init_subclass__(cls) -> None:
        if "definition" in vars(cls) and "_formula" not in vars(cls):  # its parent's would be wrong
            cls._formula = Loss._formula  # type: ignore[method-assign]

    def definition(self, cp: Any, z: Any) -> Any:
        raise NotImplementedError

    def pieces(self) -> list[Piece]:
        raise NotImplementedError

    def _formula(self) -> Formula:
        """Its value at z, in symbols."""
        return verbatim(repr(self).removesuffix("()")) + "(z)"

    def _summands(self) -> tuple[tuple[float, Loss], ...]:
        return ((1.0, self),)

    def __add__(self, other: Any) -> Loss:
        if not isinstance(other, Loss):
            return self if isinstance(other, int) and other == 0 else NotImplemented  # for sum()
        return _sum(self._summands() + other._summands(), self._rounded or other._rounded)

    def __mul__(self, factor: Any) -> Loss:
        if not isinstance(factor, Real):
            return NotImplemented
        rounded, factor = not is_in_doubles(factor), as_positive(factor, "A loss's multiple")
        scaled = tuple((factor * multiple, loss) for multiple, loss in self._summands())
        return self if factor == 1 and not rounded else _sum(scaled, rounded or self._rounded)

    __radd__, __rmul__ = __add__, __mul__

    def __repr__(self) -> str:
        options = ", ".join(
            f"{name}={value!r}" for name, value in vars(self).items() if name != "_rounded"
        )
        return f"{type(self).__name__}({options})"


@dataclass(frozen=True, repr=False)
class Sum(Loss):
    """Σ multiple·loss. It has the pieces of them all."""

    summands: tuple[tuple[float, Loss], ...]

    def _summands(self) -> tuple[tuple[float, Loss], ...]:
        return self.summands

    def definition(self, cp: Any, z: Any) -> Any:
        return sum(multiple * loss.definition(cp, z) for multiple, loss in self.summands)

    def pieces(self) -> list[Piece]:
        return [
            piece._replace(multiple=multiple * piece.multiple)
            for multiple, loss in self.summands
            for piece in loss.pieces()
        ]

    def _formula(self) -> Formula:
        each = [f"{factor(m)} · " * (m != 1) + loss._formula() for m, loss in self.summands]
        return joined(" + ", each)

    def __repr__(self) -> str:
        return " + ".join(f"{m!r} * " * (m != 1) + repr(loss) for m, loss in self.summands)


def _sum(summands: tuple[tuple[float, Loss], ...], rounded: bool) -> Sum:
    total = Sum(summands)
    vars(total).update({"_rounded": True} if rounded else {})
    return total


@dataclass(frozen=True)
class Penalty(NotesRounding):
    """P(w). The dual subtracts its conjugate, P*(v)."""

    # Where it depends on ‖w‖ alone: P(tw) = t^degree·P(w), wherever both are finite. Else NaN.
    degree: ClassVar[float] = math.nan

    @property
    def l1_share(self) -> float | None:
        """The r for which it is r‖w‖₁ + ½(1 − r)‖w‖², if there is one."""
        return None

    def value(self, norm: float) -> float:
        """P(w) from ‖w‖, for a penalty that has a degree. The checker has its own."""
        raise NotImplementedError

    def expression(self, cp: Any, w: Any) -> Part:
        raise NotImplementedError

    def conjugate(self, cp: Any, v: Any) -> Part:
        raise NotImplementedError

    def symbols(self, w: str) -> Part:
        raise NotImplementedError

    def conjugate_symbols(self) -> Part:
        raise NotImplementedError

    def legend(self) -> list[Formula]:
        """The values of the letters in its symbols."""
        return []
