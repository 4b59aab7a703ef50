"""A kernel's feature space, with the limits that bind solved for, so that they drop out.

Let g_k be the vector of limit k, and c_k its coefficient of b. Then w = Σ coef_i Φ_i + Σ λ_k g_k.
With G = (⟨Φ_i, g_k⟩) and S = (⟨g_k, g_l⟩), the limits that bind give the prices λ and the bias:

    S λ + c b = sides − Gᵀcoef,      cᵀλ = −Σ coef.

Call that B u = h − Uᵀcoef. The scores are then (K − U B⁻¹Uᵀ) coef + U B⁻¹h: those of a problem
with no limits, whose kernel differs by a few outer products. If c is 0, the bias stays free.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from svmopt.kernels.gram import Filler, Gram
from svmopt.problems import Problem, form_of
from svmopt.solvers.common.space import Space
from svmopt.support.arrays import Floats, Indices, first_copies
from svmopt.support.threads import tiles

TILE_ENTRIES = 2**17
CANCELLED = 1e-13  # a coefficient of b, as a share of its limit's weights, that is only rounding


class Distinct:
    """The pieces, with one for all that differ only in cost; and their products with the limits.

    `lower` and `upper` are inside the limits' own sides, by `inset` in each score.
    """

    def __init__(self, problem: Problem, inset: float) -> None:
        form, whole = form_of(problem), Space(problem)
        limits, self.pieces = form.limits, whole.pieces
        self.space, self.at, point = whole, whole.everyone, np.arange(limits.points.shape[0])
        if not form.kernel.is_precomputed:
            point = first_copies(limits.points)
            kinds = form.sign, form.target, form.unit_ceiling, form.unit_curvature, form.logistic
            keys = np.column_stack([point[form.row], *kinds])[self.pieces]
            _, first, at = np.unique(keys, axis=0, return_index=True, return_inverse=True)
            self.space, self.at = whole.restricted(first), at.ravel()  # NumPy 2.0.0 gives a column
        self.cost = np.bincount(self.at, form.cost[self.pieces]).astype(float)
        used, among = np.unique(point[limits.point], return_inverse=True)
        weights = np.zeros((len(used), len(limits)))
        np.add.at(weights, (among, limits.owner), limits.weight)
        wanted = np.union1d(used, point[self.space.rows])
        across = np.zeros((len(point), len(limits)))
        if len(used):
            gram = Gram(form.kernel, limits.points, compiled=True)
            columns = weights[:, 0] if len(limits) == 1 else weights  # a vector is quicker
            across[wanted] = gram.times(wanted, used, columns).reshape(len(wanted), -1)
        self.G, self.S = across[point[self.space.rows]], weights.T @ across[used]
        sizes = np.abs(weights).sum(axis=0)
        room = np.minimum(inset * sizes, (limits.upper - limits.lower) / 4)
        self.lower, self.upper = limits.lower + room, limits.upper - room
        real = np.abs(limits.bias_weight) > CANCELLED * sizes
        self.c = form.fit_bias * real * limits.bias_weight

    def spread(self, alpha: Floats) -> Floats:
        """A multiplier for each piece of the form."""
        form = self.space.form
        shares = form.cost[self.pieces] / self.cost[self.at]
        return np.bincount(self.pieces, alpha[self.at] * shares, len(form.row)).astype(float)


class PricedSpace(Space):
    """`binding` is +1 for a limit that is on its lower side, −1 on its upper side, and else 0."""

    def __init__(self, distinct: Distinct, binding: Floats) -> None:
        vars(self).update(vars(distinct.space))
        self.binding, chosen = binding, np.flatnonzero(binding)
        c, self._chosen = distinct.c[chosen], chosen
        self.bias_is_tied = bool(c.any())
        B = np.block([[distinct.S[np.ix_(chosen, chosen)], c[:, None]], [c, 0.0]])
        lengths = np.sqrt(np.where(B.diagonal() > 0, B.diagonal(), 1.0))
        lengths[-1] = np.linalg.norm(c / lengths[:-1]) or 1.0
        scale = np.outer(lengths, lengths)
        self._inverse = np.linalg.pinv(B / scale, 1e-13, hermitian=True) / scale
        self._U = np.column_stack([distinct.G[:, chosen], np.ones(self.size)])
        self._h = np.append(np.where(binding > 0, distinct.lower, distinct.upper)[chosen], 0.0)
        self.offset = self._U @ (self._inverse @ self._h)  # of the scores

    def prices(self, coef: Floats) -> tuple[Floats, float]:
        """λ; and b, if it is tied."""
        u, prices = self._inverse @ (self._h - coef @ self._U), np.zeros(len(self.binding))
        prices[self._chosen] = u[:-1]
        return prices, float(u[-1])

    @cached_property
    def gram(self) -> Gram:
        return self._adjusted(Gram(self.form.kernel, self.X))

    def compiled_gram(self) -> Gram:
        return self._adjusted(super().compiled_gram())

    def _adjusted(self, gram: Gram) -> Gram:
        return _Adjusted(gram, self._U, self._U @ self._inverse) if len(self._chosen) else gram


class _Adjusted(Gram):
    """K − U Vᵀ."""

    def __init__(self, gram: Gram, U: Floats, V: Floats) -> None:
        self.evaluator, self.U, self.V = gram.evaluator, U, V
        self.growth = max(float(-(U * V).sum(axis=1).min()), 1.0)

    @property
    def error(self) -> float:
        return self.growth * super().error

    def filler(self, columns: Indices) -> Filler:
        plain, right = super().filler(columns), self.V[columns].T.astype(self.dtype)

        def fill(rows: Indices, result: Floats, lines: Indices) -> None:
            plain(rows, result, lines)
            left = self.U[rows].astype(self.dtype)
            for part in tiles(len(rows), max(TILE_ENTRIES // max(len(columns), 1), 1)):
                result[lines[part], : len(columns)] -= left[part] @ right

        return fill

    def times(self, rows: Indices, columns: Indices, weights: Floats) -> Floats:
        return super().times(rows, columns, weights) - self.U[rows] @ (self.V[columns].T @ weights)

    def _square_times(self, rows: Indices, weights: Floats) -> Floats:
        return super()._square_times(rows, weights) - self.U[rows] @ (self.V[rows].T @ weights)

    def row(self, index: int) -> Floats:
        return super().row(index) - self.V @ self.U[index]
