"""Guess, in doubles, multipliers that show constraints to be in conflict. Nothing here is trusted.

Write each side of each constraint as ⟨a_j, w⟩ + E_j·b ≥ h_j. They cannot all hold if some y ≥ 0 has
Σ y_j a_j = 0, Σ y_j E_j = 0 and Σ y_j h_j > 0. At a vertex of those y, no constraint is to spare.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse

from svmopt.kernels.factor import gram_factor
from svmopt.kernels.gram import Gram
from svmopt.problems import StandardForm
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Indices, Rows

MOST_POINTS = 2000  # for which a kernel is worked out
MOST_ENTRIES = 2 * 10**7  # of a dense matrix
NOISE = 1e-6  # in a Gram matrix's factor, which holds square roots of its rounding


class Sides(NamedTuple):
    """`owner` counts the pieces, then the limits, then the features."""

    form: StandardForm
    a: Rows
    E: Floats
    h: Floats
    owner: Indices
    sign: Floats

    @staticmethod
    def of(form: StandardForm, pieces: Indices, *, constraints: bool, lengths: bool) -> Sides:
        """The coordinates of `a` show what is 0. They keep lengths too if that is asked for."""
        limits, (weights, bias), count = form.limits, form.functions, len(form.row)
        owner = np.append(pieces, count + np.arange(len(limits) * constraints))
        lower = np.append(form.target, limits.lower)[owner]
        upper = np.append(np.full(count, np.inf), limits.upper)[owner]
        a, E = _coordinates(form, weights[owner], lengths), bias[owner] * form.fit_bias
        if constraints and limits.has_bounds:
            away = np.flatnonzero((limits.w_lower > 0) | (limits.w_upper < 0))
            k = np.union1d(arrays.used_columns(a), away)
            units = np.ones(len(k)), k, np.arange(len(k) + 1)
            a = arrays.stack([a, sparse.csr_array(units, shape=(len(k), a.shape[1]))])
            E, owner = np.append(E, np.zeros(len(k))), np.append(owner, len(bias) + k)
            lower, upper = np.append(lower, limits.w_lower[k]), np.append(upper, limits.w_upper[k])
        h = np.append(lower, -upper)
        kept = np.flatnonzero(np.isfinite(h))
        at, sign = kept % max(len(owner), 1), np.where(kept < len(owner), 1.0, -1.0)
        a = sparse.diags_array(sign) @ arrays.take_columns(a, arrays.used_columns(a))[at]
        return Sides(form, sparse.csr_array(a), sign * E[at], h[kept], owner[at], sign)

    def outright(self, seconds: float) -> Floats | None:
        """Multipliers under which the model drops out altogether."""
        from scipy.optimize import linprog

        if not (self.h > 0).any():
            return None
        A = sparse.hstack([self.a, sparse.csr_array(self.E[:, None])], format="csr")
        several = A[np.diff(A.indptr) > 1]  # a bound says nothing of its column's scale
        A = A @ sparse.diags_array(1 / _largest(several if several.shape[0] else A, 0))
        sizes = _largest(A, 1)
        A, h = sparse.diags_array(1 / sizes) @ A, self.h / sizes
        found = linprog(
            -np.maximum(h / h.max(), -1e12),
            np.ones((1, len(h))),
            [1.0],
            A.T,
            np.zeros(A.shape[1]),
            method="highs-ds",
            options={"time_limit": max(seconds, 0.0), "dual_feasibility_tolerance": 1e-10},
        )
        if found.status != 0 or not found.fun < 0:
            return None
        return self._spread(np.where(found.x > 1e-14, found.x, 0.0) / sizes)

    def beyond_the_ball(self) -> Floats | None:
        """Those of the shortest feasible w, if it is too long. Lawson and Hanson's reduction."""
        from scipy.optimize import nnls

        if len(self.h) * self.a.shape[1] > MOST_ENTRIES or not (self.h > 0).any():
            return None
        a, h = arrays.dense(self.a), self.h / self.form.radius
        system = np.vstack([a.T, 1e6 * (np.abs(a).max(initial=0.0) or 1.0) * self.E, h])
        sizes = _largest(sparse.csr_array(system), 0)
        try:
            y = nnls(system / sizes, np.eye(1, len(system), len(system) - 1)[0])[0] / sizes
        except (RuntimeError, ValueError):  # its iteration limit, or an overflow
            return None
        return self._spread(y) if h @ y > (1 - 1e-9) * np.linalg.norm(y @ a) else None

    def _spread(self, y: Floats) -> Floats:
        """One for each piece, and then each constraint's prices."""
        form, limits = self.form, self.form.limits
        ends = len(form.row), len(form.row) + len(limits)
        each = np.bincount(self.owner, self.sign * y, ends[1] + np.size(limits.w_lower))
        alpha, prices, bound_prices = np.split(each.astype(float), ends)
        return np.concatenate([alpha, *limits.by_constraint(prices, bound_prices)])


def _coordinates(form: StandardForm, weights: Rows, lengths: bool) -> Rows:
    kernel, points, used = form.kernel, form.limits.points, arrays.used_columns(weights)
    weights = weights[:, used]
    if kernel.is_linear:
        return sparse.csr_array(weights @ arrays.compressed(points[used]))
    if not len(used):
        return weights
    if len(used) > MOST_POINTS or (kernel.is_strictly_definite and not lengths):
        copies = np.ones(len(used)), arrays.first_copies(points[used]), np.arange(len(used) + 1)
        return weights @ sparse.csr_array(copies, shape=(len(used), len(used)))
    K = Gram(kernel, points).block(used, used)
    factor = gram_factor(K, rounded=kernel.is_precomputed)[0]
    factor = factor[
        :, (np.abs(factor) > NOISE * np.sqrt(np.abs(K.diagonal()))[:, None]).any(axis=0)
    ]
    a = weights @ factor
    return sparse.csr_array(a * (np.abs(a) > 1e-13 * (abs(weights) @ np.abs(factor))))


def _largest(A: Rows, axis: int) -> Floats:
    largest = abs(A).max(axis=axis).toarray().ravel()
    return np.where(largest > 0, largest, 1.0)
