"""A smaller, well-scaled problem of the same kind, whose answer is the whole problem's.

Rows that are surely outside the margin are left out. Rows that are surely inside it are replaced
by one row a class: their weighted mean, carrying their total cost. While they all stay inside,
that row's hinge loss is the sum of theirs.
"""

from __future__ import annotations

import math
from functools import partial

import numpy as np
from scipy import sparse

from svmopt.formulations.stoppable import FLOPS, factoring_seconds, stoppable
from svmopt.kernels import LINEAR
from svmopt.kernels.factor import coefficients, gram_factor
from svmopt.models.model import Model
from svmopt.problems import StandardForm, restated
from svmopt.solvers.common.incumbent import Incumbent
from svmopt.solvers.common.space import Function
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Indices, Mask, Rows
from svmopt.terms import Ball, Piece


class Subproblem:
    """`problem` is linear, on the rows in `doubt` and the means of those `inside`.

    Its rows are stretched by `stretch`, with C or R changed to match. A stretch near ‖w‖ gives the
    solver a w of length 1; without one, the longest row gets length 1. `upper` bounds the optimum.
    """

    def __init__(
        self,
        best: Incumbent,
        doubt: Indices,
        inside: Mask,
        stretch: float | None = None,
        upper: float = math.inf,
    ) -> None:
        self.space, self.doubt = best.space, doubt
        self.basis: Floats | None = None
        y = best.space.y
        labels = [label for label in (-1.0, 1.0) if (inside & (y == label)).any()]
        costs = [best.costs * (inside & (y == label)) for label in labels]
        self.shares = np.array([c / c.sum() for c in costs]).reshape(len(labels), len(y)).T
        self.coordinates = self._coordinates()
        longest = math.sqrt(arrays.squared_norms(self.coordinates).max())
        self.stretch = stretch or 1 / (longest or 1.0)
        # Stretching the rows by t divides w by t, and so the objective and α by a power of t.
        form = best.form
        self.dual_scale = self.stretch**form.penalty.degree
        target = form.target[best.space.pieces]
        piece = Piece(
            sign=np.append(y[doubt], labels),
            target=np.append(target[doubt], [np.average(target, weights=c) for c in costs]),
            ceiling=1.0 if form.boxes_only else math.inf,
            curvature=0.5 if form.smooth_only else 0.0,
        )
        weight = None
        if form.is_penalised:
            merged = np.append(best.costs[doubt], [c.sum() for c in costs])
            if form.boxes_only and form.unit_targets:
                merged = np.minimum(
                    merged, 10 * upper
                )  # Σα ≤ 2·optimum: more only strains a solver
            weight = merged / self.dual_scale
        penalty = Ball(form.radius / self.stretch) if form.is_minimax else form.penalty
        same = ("fit_bias", "fixed_bias", "level_price", "absolute_gap")
        X, others = self.coordinates * self.stretch, {name: getattr(form, name) for name in same}
        smaller = StandardForm.of(X, LINEAR, penalty, [piece], weight, **others)
        self.problem = restated(best.problem, smaller)

    def _coordinates(self) -> Rows:
        space, doubt, shares = self.space, self.doubt, self.shares
        if space.features is not None:
            X = arrays.stack([space.features[doubt], (space.features.T @ shares).T])
            if not sparse.issparse(X) and X.shape[1] > X.shape[0]:
                seconds = 4 * X.size * len(X) / FLOPS
                self.basis, triangle = stoppable(seconds, np.linalg.qr, X.T)  # w lies in their span
                return triangle.T
            self.columns = arrays.used_columns(X)
            X = arrays.take_columns(X, self.columns)
            return X if X.shape[1] else np.zeros((X.shape[0], 1))
        inside = np.flatnonzero(shares.any(axis=1))
        beside = space.times(doubt, inside, shares[inside])
        among = shares[inside].T @ space.times(inside, inside, shares[inside])
        K = np.block([[space.gram.block(doubt, doubt), beside], [beside.T, (among + among.T) / 2]])
        rounded = space.form.kernel.is_precomputed
        seconds = factoring_seconds(len(K), rounded=rounded)
        L, self.pivots = stoppable(seconds, partial(gram_factor, rounded=rounded), K)
        return L

    def lift(self, model: Model, dual: Floats) -> tuple[Function, Floats]:
        """The subproblem's answer as a function and a dual point on all the rows."""
        space, w = self.space, model.w * self.stretch
        alpha = self._spread(dual * self.dual_scale)
        if space.features is None:
            like = dual * self.problem.y
            return space.function(
                self._spread(coefficients(self.coordinates, self.pivots, w, like))
            ), alpha
        if self.basis is not None:
            return space.function(alpha * space.y, self.basis @ w), alpha
        whole = np.zeros(space.features.shape[1])
        whole[self.columns] = w[: len(self.columns)]
        return space.function(alpha * space.y, whole), alpha

    def _spread(self, values: Floats) -> Floats:
        whole = self.shares @ values[len(self.doubt) :]
        whole[self.doubt] = values[: len(self.doubt)]
        return whole
