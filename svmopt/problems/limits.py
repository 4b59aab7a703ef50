"""The constraints of a standard form, as data."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from svmopt.errors import InvalidProblem
from svmopt.kernels import Kernel
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Indices, Mask, Rows
from svmopt.terms import Bounds, Constraint, LinearConstraint

ASYMMETRY = 1e-13  # of a row's largest entry: what rounding in doubles can explain


@dataclass(frozen=True, eq=False)
class Limits:
    """Bounds on w, and limits on weighted sums of scores.

        w_lower ≤ w ≤ w_upper
        lower_k ≤ Σ weight_e·(⟨w, Φ(points[point_e])⟩ + b·has_bias_k) ≤ upper_k

    The sum of limit k is over the entries e with owner_e = k, which are in order. `points` is X,
    followed by any other rows that the limits need. Each limit has one multiplier λ_k, its price:
    positive where the lower side holds the model back, and negative where the upper side does. A
    bound's price μ is signed alike. Both add to v, and λ_k·lower_k or λ_k·upper_k to the dual.
    """

    constraints: tuple[Constraint, ...]
    points: Rows
    owner: Indices
    point: Indices
    weight: Floats
    has_bias: Mask
    lower: Floats
    upper: Floats
    w_lower: Any  # vectors; or numbers, if there are no Bounds
    w_upper: Any

    @staticmethod
    def of(X: Rows, kernel: Kernel, constraints: tuple[Any, ...]) -> Limits:
        """`constraints` have been through `as_constraints`."""
        points, w_lower, w_upper = X, -math.inf, math.inf
        none = np.empty(0, np.intp)
        parts: list[tuple[Any, ...]] = [(none, none, *np.empty((4, 0)))]
        for constraint in constraints:
            if isinstance(constraint, Bounds):
                w_lower = np.maximum(w_lower, np.broadcast_to(constraint.lower, X.shape[1]))
                w_upper = np.minimum(w_upper, np.broadcast_to(constraint.upper, X.shape[1]))
                continue
            rows, weights = _rows_and_weights(constraint)
            points, at = placed(rows, points, kernel)
            count, before = weights.shape[0], sum(len(part[-1]) for part in parts)
            each = not isinstance(constraint, LinearConstraint), constraint.lower, constraint.upper
            entries = before + weights.row.astype(np.intp), at[weights.col], weights.data
            parts.append((*entries, *(np.broadcast_to(value, count) for value in each)))
        owner, point, weight, has_bias, *sides = map(np.concatenate, zip(*parts, strict=True))
        return Limits(
            constraints,
            points,
            owner,
            point,
            weight,
            has_bias > 0,
            sides[0],
            sides[1],
            w_lower,
            w_upper,
        )

    def __len__(self) -> int:
        return len(self.lower)

    @property
    def has_bounds(self) -> bool:
        return np.ndim(self.w_lower) > 0

    @cached_property
    def starts(self) -> Indices:
        """Where each limit's entries start, and then where the last one's end."""
        return np.searchsorted(self.owner, np.arange(len(self) + 1))

    @cached_property
    def matrix(self) -> Rows:
        """The weights, with a row a limit and a column a point. Repeats are added, so rounded."""
        shape = len(self), self.points.shape[0]
        return sparse.csr_array((self.weight, (self.owner, self.point)), shape=shape)

    @cached_property
    def bias_weight(self) -> Floats:
        """The coefficient of b in each limit, rounded once."""
        each = np.split(self.weight, self.starts[1:-1])
        return self.has_bias * np.array([math.fsum(part.tolist()) for part in each[: len(self)]])

    def by_constraint(self, limit_prices: Floats, bound_prices: Floats) -> tuple[Floats, ...]:
        """An array for each constraint. Of Bounds that overlap, the first of the tightest pays."""
        prices, start, unpaid = [], 0, bound_prices
        for constraint in self.constraints:
            if isinstance(constraint, Bounds):
                at_lower, at_upper = (
                    constraint.lower == self.w_lower,
                    constraint.upper == self.w_upper,
                )
                prices.append(np.where(np.where(unpaid > 0, at_lower, at_upper), unpaid, 0.0))
                unpaid = unpaid - prices[-1]
            else:
                start += (count := price_count(constraint, 0))
                prices.append(limit_prices[start - count : start])
        return tuple(prices)

    def limit_prices(self, prices: tuple[Floats, ...]) -> Floats:
        """λ, from an array for each constraint."""
        pairs = zip(self.constraints, prices, strict=True)
        return np.concatenate([np.empty(0), *(p for c, p in pairs if not isinstance(c, Bounds))])


def price_count(constraint: Any, features: int) -> int:
    if isinstance(constraint, Bounds):
        return features
    if isinstance(constraint, LinearConstraint):
        return constraint.A.shape[0]
    return (constraint.rows if constraint.weights is None else constraint.weights).shape[0]


def _rows_and_weights(constraint: Any) -> tuple[Rows, Any]:
    rows = constraint.A if isinstance(constraint, LinearConstraint) else constraint.rows
    weights = getattr(constraint, "weights", None)
    return rows, sparse.coo_array(sparse.eye_array(rows.shape[0]) if weights is None else weights)


def placed(rows: Rows, points: Rows, kernel: Kernel) -> tuple[Rows, Indices]:
    """`points` with those of `rows` that it lacks, and where each of `rows` is among them."""
    rows = arrays.compressed(rows) if sparse.issparse(points) else arrays.dense(rows)
    if arrays.are_equal(rows, points):
        return points, np.arange(rows.shape[0])
    at = arrays.find_rows(rows, points)
    if len(new := np.flatnonzero(at < 0)) and kernel.is_precomputed:
        at[new] = _before_symmetrising(rows, new, points)
    elif len(new):
        at[new] = points.shape[0] + np.arange(len(new))
        points = arrays.stack([points, rows[new]])
    return points, at


def _before_symmetrising(rows: Floats, new: Indices, K: Floats) -> Indices:
    """Find rows of the Gram matrix as the user gave it, whose last digits a problem evens out."""
    from scipy.spatial.distance import cdist

    if rows.shape == K.shape and np.array_equal((rows + rows.T) / 2, K):
        return new
    apart = cdist(rows[new], K, "chebyshev")
    if (far := apart.min(axis=1) > ASYMMETRY * np.abs(rows[new]).max(axis=1)).any():
        raise InvalidProblem(
            f"With a precomputed kernel, a ScoreConstraint takes rows of the Gram matrix, but its "
            f"row {new[far][0]} is not one. Add that point to the data, with a weight of 0."
        )
    return apart.argmin(axis=1)
