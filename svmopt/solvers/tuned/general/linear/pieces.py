"""A linear form as one list of pieces, each with its own row; and the two objectives of a guess."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from svmopt.certificate import Checked
from svmopt.models.model import Model
from svmopt.problems import Multipliers, Problem, form_of
from svmopt.problems.limits import Limits
from svmopt.solvers.common.iterate import Iterate
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Rows

ROOM_SHARE = 0.2  # of the gap allowed, spent on aiming inside the limits
MOST_ROOM = 1e-5  # as a share of the score of a row of the mean length
ON_EQUALITY = 1e-8  # likewise: a miss that is left for the checker to repair


class Guess(NamedTuple):
    w: Floats
    bias: float
    alpha: Floats


Guesses: TypeAlias = Iterator[tuple[Guess, Iterate]]


class Pieces:
    """Piece j falls short by e = target − sign·⟨rows_j, w⟩ − on_bias·b, with floor ≤ α ≤ ceiling.

    The losses come first. Two that are back to back at one corner are joined, which gives a floor
    below 0. Then each side of a limit is a piece with no ceiling.
    """

    def __init__(self, problem: Problem, tol: float) -> None:
        self.form = form = form_of(problem)
        self.tol, self._classes, limits = tol, problem.classes, form.limits
        self.l1 = float(form.penalty.l1_share or 0.0)
        self.w_lower, self.w_upper = (
            np.full(form.X.shape[1], bound) for bound in (limits.w_lower, limits.w_upper)
        )
        self._joined = self._back_to_back()
        self.losses = losses = slice(form.X.shape[0] if self._joined else len(form.row))
        self.sides = slice(losses.stop, None)
        targets = np.append(limits.lower, -limits.upper)
        finite = np.flatnonzero(np.isfinite(targets))
        self._limit = np.tile(np.arange(len(limits)), 2)[finite]
        side, none = np.where(finite < len(limits), 1.0, -1.0), np.zeros(len(finite))
        self._width = (limits.upper - limits.lower)[self._limit]

        self.rows = form.X if losses.stop == form.X.shape[0] else form.X[form.row]
        if len(finite):
            self.rows = arrays.stack([self.rows, _written_out(limits)[self._limit]])
        self.columns = self.rows.T  # SciPy would build it anew for each product
        self.sign = np.append(form.sign[losses], side)
        self.on_bias = self.sign * form.fit_bias
        self.on_bias[self.sides] *= limits.bias_weight[self._limit]
        self.target = np.append(form.target[losses], targets[finite])
        self.ceiling = np.append(form.ceiling[losses], none + math.inf)
        self.floor = np.zeros(len(self.sign))
        if self._joined:
            self.floor[losses] = -form.ceiling[losses.stop :]
        cost = np.where(form.counts, form.cost, math.inf)
        self.ridge = np.append((form.unit_curvature / cost)[losses], none)
        logistic = form.logistic & form.counts
        self.logistic: Any = losses if logistic.all() else np.flatnonzero(logistic)
        self.cornered = (self.ridge == 0) & (self.ceiling > 0)
        self.cornered[self.logistic] = False

    def _back_to_back(self) -> bool:
        form = self.form
        if len(form.row) != 2 * form.X.shape[0] or not form.boxes_only or form.logistic.any():
            return False
        return not any(part.reshape(2, -1).sum(axis=0).any() for part in (form.sign, form.target))

    @cached_property
    def squares(self) -> Floats:
        return arrays.squared_norms(self.rows)

    @cached_property
    def mean_square(self) -> float:
        return float(self.squares[self.losses].mean()) or 1.0

    @cached_property
    def reach(self) -> Floats:
        """The length of each side's row with its bias, beside that of a mean row."""
        squares = self.squares[self.sides] / self.mean_square + self.on_bias[self.sides] ** 2
        return np.sqrt(np.where(squares > 0, squares, 1.0))

    def first_guess(self, start: Checked | None) -> Guess:
        w, bias, alpha = np.zeros(len(self.w_lower)), 0.0, np.zeros(len(self.sign))
        if start is not None:
            w, bias = start.model.w, start.model.bias
        if start is not None and start.multipliers is not None:
            own, prices = start.multipliers
            alpha[self.losses] = self.form.by_row(own) if self._joined else own
            alpha[self.sides] = self.sign[self.sides] * prices[self._limit]
        w, alpha = np.clip(w, self.w_lower, self.w_upper), np.clip(alpha, self.floor, self.ceiling)
        return Guess(w, bias, alpha)

    def shortfalls(self, w: Floats, bias: float) -> Floats:
        return self.target - self.sign * (self.rows @ w) - self.on_bias * bias

    def combination(self, alpha: Floats) -> Floats:
        return self.columns @ (self.sign * alpha)

    def weights_of(self, v: Floats) -> Floats:
        """The w at which the penalty has slope v. It must have a square in it."""
        soft = v - np.clip(v, -self.l1, self.l1)
        return np.clip(soft / (1 - self.l1), self.w_lower, self.w_upper)

    def room(self, alpha: Floats, objective: float) -> Floats:
        """How far inside each side to aim, so that the checker has nothing to repair."""
        if not len(self._limit):
            return np.empty(0)
        price = float(alpha[self.sides] @ self.reach) + 1e-300
        room = min(ROOM_SHARE * self.tol * objective / price, MOST_ROOM)
        return np.minimum(room * self.reach, self._width / 4)

    def is_feasible(self, e: Floats) -> bool:
        if not len(self._limit):
            return True
        return bool((e[self.sides] <= ON_EQUALITY * self.reach * (self._width == 0)).all())

    def penalty(self, w: Floats) -> float:
        return float(self.l1 * np.abs(w).sum() + (1 - self.l1) / 2 * (w @ w))

    def primal(self, w: Floats, e: Floats) -> float:
        """The objective, whether or not the limits are met."""
        e, ridge = e[self.losses], self.ridge[self.losses]
        slope = np.minimum(e / (ridge + 1e-300), self.ceiling[self.losses])
        slope = np.maximum(slope, self.floor[self.losses])
        tails = self.ceiling[self.logistic] @ np.log1p(np.exp(-np.abs(e[self.logistic])))
        return self.penalty(w) + float(slope @ (e - ridge * slope / 2) + tails)

    def iterate(self, guess: Guess, e: Floats, objective: float, v: Floats | None) -> Iterate:
        """`e` and `objective` are those of the guess's model, and `v` that of its α, if known."""
        w, bias, alpha = guess
        if self.form.fit_bias:
            alpha, v = self._balanced(alpha), None
        lower = self._dual(alpha, self.combination(alpha) if v is None else v)
        repair = float(alpha[self.sides] @ np.maximum(e[self.sides], 0.0))
        return Iterate(
            lower if lower > 0 else 0.0,
            objective + repair if self.is_feasible(e) else math.inf,
            lambda: Model.linear(w, bias, self._classes),
            lambda: self._multipliers(alpha),
        )

    def _balanced(self, alpha: Floats) -> Floats:
        """Scale down the side that pulls harder on the bias."""
        pulls = alpha * self.on_bias
        if not (excess := float(pulls.sum())):
            return alpha
        heavier = pulls * excess > 0
        return alpha * (1 - excess / float(pulls @ heavier) * heavier)

    def _dual(self, alpha: Floats, v: Floats) -> float:
        cost = self.ceiling[self.logistic]
        p = np.clip(alpha[self.logistic] / cost, 1e-300, 1 - 1e-16)
        entropy = -cost @ (p * np.log(p) + (1 - p) * np.log1p(-p))
        gain = float(alpha @ (self.target - self.ridge * alpha / 2) + entropy)
        if self.l1 < 1:
            w = self.weights_of(v)
            return gain - float(v @ w) + self.penalty(w)
        # Under L1 a slope above 1 sends w to a bound. With none, α must be scaled down.
        far = np.where(v > 1, self.w_upper, np.where(v < -1, self.w_lower, 0.0))
        endless = np.isinf(far)
        w = np.clip(np.where(endless, 0.0, far), self.w_lower, self.w_upper)
        return (gain - float(v @ w) + self.penalty(w)) / np.abs(v[endless]).max(initial=1.0)

    def _multipliers(self, alpha: Floats) -> Multipliers:
        own, signed = alpha[self.losses], (self.sign * alpha)[self.sides]
        prices = np.bincount(self._limit, signed, len(self.form.limits)).astype(float)
        return Multipliers(self.form.by_piece(own) if self._joined else own, prices)


def _written_out(limits: Limits) -> Rows:
    """Each limit's coefficients on w, with its columns in order."""
    rows = limits.matrix @ limits.points
    return rows.sorted_indices() if sparse.issparse(rows) else rows
