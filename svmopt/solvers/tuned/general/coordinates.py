"""A general form in finite coordinates, with every term but the penalty's curvature as a piece.

A *line* is a linear function of (w, b): the score of a row, the sum of a limit, or one weight. Each
piece lies on a line, falls short by e = target − sign·line, and has a multiplier in a box:

    the piece of    target        box
    a loss          its own       [0, ceiling]
    an inequality   its side      [0, ∞)
    an equality     its value     free
    r·|w_k|         0             [−r, r]
"""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from svmopt.kernels.factor import coefficients, gram_factor
from svmopt.kernels.gram import Gram
from svmopt.models.model import Model, on_rows
from svmopt.problems import Multipliers, Problem, form_of
from svmopt.solvers.common.iterate import Iterate
from svmopt.solvers.common.objectives import Objectives
from svmopt.solvers.common.space import NEGLIGIBLE_COST
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Indices, Rows

ALWAYS_DENSE = 200_000  # entries


class Point(NamedTuple):
    w: Floats
    b: float
    alpha: Floats
    stiffness: float  # the q for which the penalty's slope, without its L1 part, is q·w


class Coordinates:
    """Lines are counted rows first, then limits, then weights. So are the pieces on them.

    `A` and `E` hold the coefficients of w and b in the rows and the limits.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, self.form = problem, (form := form_of(problem))
        limits, self.paid = form.limits, np.flatnonzero(form.cost > NEGLIGIBLE_COST)
        self.objectives = Objectives(form, self.paid)
        self.rows, on_row = np.unique(form.row[self.paid], return_inverse=True)
        self.E = form.fit_bias * np.append(np.ones(len(self.rows)), limits.bias_weight)
        self.A = self._centred(self._features() if form.kernel.is_linear else self._factor())
        self.height, self.width = self.A.shape
        self.bounds = [
            side[self.columns] if limits.has_bounds else np.full(self.width, side)
            for side in (limits.w_lower, limits.w_upper)
        ]
        share = form.penalty.l1_share or 0.0
        sparing = np.arange(self.height, self.height + self.width * (share > 0))
        groups = [
            (on_row, form.sign[self.paid], form.target[self.paid], 0.0, form.ceiling[self.paid]),
            *_sides(len(self.rows), limits.lower, limits.upper),
            *_sides(self.height, *self.bounds),
            (sparing, 1.0, 0.0, -share, share),
        ]
        columns = zip(*(np.broadcast_arrays(*group) for group in groups), strict=True)
        self.line, self.sign, self.target, self.floor, self.ceiling = map(np.concatenate, columns)
        self.curvature = np.pad(self.objectives.curvature, (0, len(self.line) - len(self.paid)))
        self.logistic = np.flatnonzero(form.logistic[self.paid])

    def _features(self) -> Rows:
        """Without the columns whose weight is plainly 0."""
        limits = self.form.limits
        X = limits.points if len(self.rows) == limits.points.shape[0] else limits.points[self.rows]
        if len(limits):
            X = arrays.stack([X, limits.matrix @ limits.points])
        forced = np.flatnonzero((limits.w_lower > 0) | (limits.w_upper < 0))
        self.columns = np.union1d(arrays.used_columns(X), forced)
        X = arrays.take_columns(X, self.columns)
        small = X.shape[0] * X.shape[1] <= max(ALWAYS_DENSE, 10 * arrays.non_zeros(X))
        return arrays.dense(X) if small else X

    def _factor(self) -> Floats:
        """A factor of the Gram matrix of the lines."""
        form, limits = self.form, self.form.limits
        gram, used = Gram(form.kernel, limits.points), np.unique(limits.point)
        K = gram.block(self.rows, self.rows)
        if len(limits):
            weights = limits.matrix[:, used].toarray().T
            across = gram.times(np.arange(limits.points.shape[0]), used, weights)
            K = np.block([[K, across[self.rows]], [across[self.rows].T, limits.matrix @ across]])
        self.L, self.pivots = gram_factor(K, rounded=form.kernel.is_precomputed)
        return self.L

    def _centred(self, A: Rows) -> Rows:
        """A free bias lets the origin move into the data."""
        data, self.origin = A[: len(self.rows)], np.zeros(A.shape[1])
        if not self.form.fit_bias:
            return A
        if not sparse.issparse(A):
            self.origin = data.mean(axis=0)
            return A - np.outer(self.E, self.origin)
        self.origin = arrays.nearest_corner(data)
        return A - sparse.csr_array(self.E[:, None]) @ sparse.csr_array(self.origin[None, :])

    @cached_property
    def products(self) -> Floats:
        """A Aᵀ."""
        return arrays.dense(self.A @ self.A.T)

    def lines(self, w: Floats, b: float) -> Floats:
        return np.concatenate([self.A @ w + self.E * b, w])

    def shortfalls(self, w: Floats, b: float) -> Floats:
        return self.target - self.sign * self.lines(w, b)[self.line]

    def by_line(self, values: Floats) -> Floats:
        return np.bincount(self.line, values, self.height + self.width).astype(float)

    def pull(self, alpha: Floats) -> tuple[Floats, float]:
        """What all the multipliers add up to, on w and on b."""
        amounts, height = self.by_line(self.sign * alpha), self.height
        return self.A.T @ amounts[:height] + amounts[height:], float(self.E @ amounts[:height])

    def amounts(self, alpha: Floats) -> Floats:
        """The multiplier of each row and each limit."""
        return self.by_line(self.sign * alpha)[: self.height]

    def iterate(self, point: Point) -> Iterate:
        w, count, amounts = (
            np.clip(point.w, *self.bounds),
            len(self.paid),
            self.amounts(point.alpha),
        )
        alpha, prices, lines = (
            point.alpha[:count],
            amounts[len(self.rows) :],
            self.lines(w, point.b),
        )
        margins, sums = (self.sign * lines[self.line])[:count], lines[len(self.rows) : self.height]
        upper = self.objectives.primal(w, margins, sums, alpha, prices)
        v, extra = self.objectives.within(self.A.T @ amounts, point.stiffness, *self.bounds)
        imbalance = abs(float(self.E @ amounts)) * (self.form.score_unit + abs(point.b))
        lower = self.objectives.dual(v, alpha, prices, extra - imbalance)

        def multipliers() -> Multipliers:
            return Multipliers(
                np.bincount(self.paid, alpha, len(self.form.row)).astype(float), prices
            )

        return Iterate(lower, upper, lambda: self._model(point._replace(w=w)), multipliers)

    def _model(self, point: Point) -> Model:
        form, classes, w = self.form, self.problem.classes, point.w
        bias = point.b - float(w @ self.origin)
        if form.kernel.is_linear:
            whole = np.zeros(form.X.shape[1])
            whole[self.columns] = w
            return Model.linear(whole, bias, classes)
        amounts, q = self.amounts(point.alpha), point.stiffness
        if q > 0 and np.array_equal(w, self.A.T @ amounts / q):
            amounts = amounts / q
        else:
            amounts = coefficients(self.L, self.pivots, w, amounts)
        coef = form.limits.matrix.T @ amounts[len(self.rows) :]
        coef[self.rows] += amounts[: len(self.rows)]
        return on_rows(form.kernel, form.limits.points, coef, bias, classes)


def _sides(first: int, lower: Floats, upper: Floats) -> list[tuple[Indices, Any, Any, Any, Any]]:
    """The line, sign, target, floor and ceiling of the pieces for lower ≤ line ≤ upper."""
    equal = lower == upper
    below, above = np.flatnonzero(lower > -np.inf), np.flatnonzero((upper < np.inf) & ~equal)
    return [
        (first + below, 1.0, lower[below], np.where(equal[below], -np.inf, 0.0), np.inf),
        (first + above, -1.0, -upper[above], 0.0, np.inf),
    ]
