"""What the constraints share: two sides, each a number or a vector, and equality by content."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from svmopt.errors import InvalidProblem
from svmopt.support.arrays import Floats, Mask, Rows, dense
from svmopt.support.typesetting import Formula, numbers
from svmopt.support.unrounded import NotesRounding
from svmopt.support.validation import as_floats

LARGEST_SIDE = 1e100


class Symbols(NamedTuple):
    """What a constraint limits, and what its prices λ add to v and to the bias's equality."""

    subject: str
    in_v: str
    in_balance: str
    legend: list[Formula | str]


class Sides:
    """A constraint's limits, entry by entry."""

    def __init__(self, constraint: Constraint, count: int) -> None:
        self.lower, self.upper = spread_sides(constraint.lower, constraint.upper, count, "limits")
        self.below, self.above = np.isfinite(self.lower), np.isfinite(self.upper)

    def in_primal(self) -> dict[str, tuple[Mask, Floats]]:
        """Which entries have a "lower" limit, an "upper" one or an "equal" one; and the limits."""
        equal = self.lower == self.upper
        kinds = {"lower": self.below & ~equal, "upper": self.above & ~equal, "equal": equal}
        return {
            kind: (at, (self.upper if kind == "upper" else self.lower)[at])
            for kind, at in kinds.items()
            if at.any()
        }

    def in_dual(self) -> dict[str, Mask]:
        """Where a price is at least 0, at most 0, or 0, as a side is missing."""
        below, above = self.below, self.above
        kinds = {"lower": below & ~above, "upper": above & ~below, "equal": ~(below | above)}
        return {kind: at for kind, at in kinds.items() if at.any()}

    def finite(self) -> tuple[Floats, Floats]:
        """Both sides, with the other side, or else 0, in place of one that is missing."""
        lower = np.where(self.below, self.lower, np.where(self.above, self.upper, 0.0))
        return lower, np.where(self.above, self.upper, lower)


class Constraint(NotesRounding):
    """lower ≤ something linear in the model ≤ upper."""

    lower: Any
    upper: Any
    _names: tuple[str, ...] | None = None  # of the columns of its matrix

    def _coefficients(self, image: Callable[[Rows], Rows], width: int) -> tuple[Rows, Floats]:
        """B and β, where it limits Bw + βb. `image` is Φ, which has `width` coordinates."""
        raise NotImplementedError

    def _symbols(self, k: str, image: str) -> Symbols:
        """`k` is its subscript. `image` writes Φ of what is formatted into it."""
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        names = vars(self).keys() - {"_rounded", "_names"}
        return all(_same(vars(self)[name], vars(other)[name]) for name in names)

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        unsaid = {"lower": -math.inf, "upper": math.inf, "weights": None}
        options = [
            f"{name}={_shown(value)}"
            for name, value in vars(self).items()
            if not name.startswith("_") and not (name in unsaid and _same(value, unsaid[name]))
        ]
        return f"{type(self).__name__}({', '.join(options)})"


def names_of(matrix: Any) -> tuple[str, ...] | None:
    """Those of a data frame's columns, or of a series' entries. Mere numbering is no naming."""
    labels = list(matrix.keys()) if hasattr(matrix, "iloc") else []
    return None if labels == list(range(len(labels))) else tuple(map(str, labels))


def as_side(values: Any, name: str) -> float | Floats:
    """A number or a vector, in which infinity on its own side means that there is no limit."""
    side, none = as_floats(values, name), -math.inf if name == "lower" else math.inf
    if side.ndim > 1:
        raise InvalidProblem(f"{name} must be a number or a vector; its shape is {side.shape}.")
    if not ((np.abs(side) <= LARGEST_SIDE) | (side == none)).all():
        raise InvalidProblem(
            f"{name} must hold numbers of size at most {LARGEST_SIDE:g}, or {none} for no limit."
        )
    return float(side) if side.ndim == 0 else side


def spread_sides(lower: Any, upper: Any, count: int, what: str) -> tuple[Floats, Floats]:
    """Both sides as vectors with one entry for each of `count` things."""
    for name, side in (("lower", lower), ("upper", upper)):
        if np.ndim(side) and len(side) != count:
            raise InvalidProblem(f"{name} has {len(side)} entries, but there are {count} {what}.")
    lower, upper = np.broadcast_to(lower, count), np.broadcast_to(upper, count)
    if len(crossed := np.flatnonzero(lower > upper)):
        k = crossed[0]
        where = f" at entry {k}" * (count > 1)
        raise InvalidProblem(f"lower is above upper{where}: {lower[k]:g} > {upper[k]:g}.")
    return lower, upper


def matrix_symbols(matrix: Rows) -> Formula:
    return numbers(dense(matrix)[0] if matrix.shape[0] == 1 else matrix)


def _same(a: Any, b: Any) -> bool:
    if sparse.issparse(a) or sparse.issparse(b):
        return np.shape(a) == np.shape(b) and not (sparse.csr_array(a) != sparse.csr_array(b)).nnz
    return bool(np.array_equal(a, b))


def _shown(value: Any) -> str:
    if not hasattr(value, "shape"):
        return repr(value)
    if math.prod(value.shape) > 12:
        return f"<{' × '.join(map(str, value.shape))} numbers>"
    return repr((value.toarray() if sparse.issparse(value) else value).tolist())
