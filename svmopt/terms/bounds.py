"""Limits on the weights, one by one."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse

from svmopt.errors import InvalidProblem
from svmopt.support.arrays import Floats, Rows
from svmopt.terms.constraint import Constraint, Symbols, as_side, spread_sides


@dataclass(frozen=True, eq=False, repr=False)
class Bounds(Constraint):
    """lower ≤ w ≤ upper, for each weight. Only for the linear kernel.

    Parameters
    ----------
    lower, upper : float, array or dict
        One limit for all weights, or one for each. A dict limits only the columns that it has: by
        name if X is a data frame, or else by their index.

    Examples
    --------
    >>> import svmopt as so
    >>> so.terms.Bounds(lower={"income": 0}, upper={"debt": 0})
    Bounds(lower={'income': 0.0}, upper={'debt': 0.0})
    """

    lower: Any = -math.inf
    upper: Any = math.inf

    def __post_init__(self) -> None:
        for name, side in ("lower", self.lower), ("upper", self.upper):
            if isinstance(side, Mapping) or hasattr(side, "to_dict"):  # a pandas Series has names
                if len(set(side.keys())) < len(side.keys()):
                    raise InvalidProblem(f"{name} names a column twice.")
                side = {column: as_side(limit, name) for column, limit in side.items()}
                if not all(isinstance(limit, float) for limit in side.values()):
                    raise InvalidProblem(
                        f"{name} must give one number for each column that it has."
                    )
                vars(self)[name] = side
            else:
                vars(self)[name] = as_side(side, name)
        if not (isinstance(self.lower, dict) or isinstance(self.upper, dict)):
            sizes = [len(side) for side in (self.lower, self.upper) if np.ndim(side)]
            spread_sides(self.lower, self.upper, max(sizes, default=1), "limits on the other side")

    def _coefficients(self, image: Callable[[Rows], Rows], width: int) -> tuple[Rows, Floats]:
        return sparse.eye_array(width, format="csr"), np.zeros(width)

    def _symbols(self, k: str, image: str) -> Symbols:
        return Symbols("w", f"λ{k}", "", [])

    def _on_columns(self, width: int, names: tuple[str, ...] | None) -> Bounds:
        """The same bounds with no names in them."""
        lower = _by_place(self.lower, -math.inf, width, names)
        upper = _by_place(self.upper, math.inf, width, names)
        spread_sides(lower, upper, width, "features")
        return Bounds(lower, upper)


def _by_place(side: Any, none: float, width: int, names: tuple[str, ...] | None) -> float | Floats:
    if not isinstance(side, dict):
        return side
    limits, places = np.full(width, none), [_place(column, width, names or ()) for column in side]
    if len(set(places)) < len(places):
        raise InvalidProblem("Bounds names a column twice, by its name and by its index.")
    limits[places] = list(side.values())
    return limits


def _place(column: Any, width: int, names: tuple[str, ...]) -> int:
    if names.count(str(column)) == 1:
        return names.index(str(column))
    if str(column) in names:
        raise InvalidProblem(f"Bounds names {column!r}, which several columns are called.")
    if isinstance(column, Integral) and not isinstance(column, bool) and 0 <= int(column) < width:
        return int(column)
    known = ", ".join(map(repr, names[:8])) + (" and more" if len(names) > 8 else "")
    advice = f"X has {known}" if names else f"Pass a data frame, or an index from 0 to {width - 1}"
    raise InvalidProblem(f"Bounds names the column {column!r}, which X does not have. {advice}.")
