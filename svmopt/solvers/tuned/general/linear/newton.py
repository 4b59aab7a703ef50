"""Proximal Newton steps in x = (w, b), on a working set of features.

A step minimises a quadratic model of the loss, with the penalty and the bounds as they are, so it
leaves exact zeros. The dual point is the slopes of the loss. A piece with a corner, and a side of
a limit, is first rounded off by the method of multipliers: its slope is clip(centre + rate·e).
Once the steps have little left to gain, the slopes become the next centres, and the rates grow.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np
from scipy import sparse

from svmopt.solvers.common.newton import FEW_FEATURES
from svmopt.solvers.tuned.general.linear.loops import Separable, clipped_slopes, corner_gap
from svmopt.solvers.tuned.general.linear.pieces import Guess, Guesses, Pieces
from svmopt.solvers.tuned.general.linear.quadratic import (
    Curvature,
    minimise_by_columns,
    minimise_by_faces,
    violations,
)
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Indices, Rows

WIDEST, WARM, SHARPER, SHARPEST = 2.0, 0.1, 3.0, 1e-6  # the corner, in margins
MOST_TRIALS = 30  # along one line
FIRST_DAMPING, LEAST_DAMPING = 1e-5, 1e-13  # as shares of the curvature that all rows could give
QUICK = 6  # steps: if the last centres took more, the corner stays as it is
LEFT_TO_GAIN = 0.1  # by a step, as a share of what the corners add to the gap, at a new centre
NEWCOMERS = 100  # to the working set, or as many as it holds


def proximal_newton(pieces: Pieces, start: Guess) -> Guesses:
    """Yields after each step. With corners it yields before new centres, and every few steps."""
    steps, rounded = _Steps(pieces, start), pieces.cornered.any()
    objective = pieces.primal(start.w, steps.e)
    while np.isfinite(gain := steps.step()):
        slack = steps.slack() if rounded else 0.0
        sharp = slack <= pieces.tol * objective / 3 and pieces.is_feasible(steps.e)
        spent = gain <= LEFT_TO_GAIN * slack
        if ((sharp or spent) and steps.keeps_zeros) or steps.count % QUICK == 0:
            guess = Guess(steps.x[:-1], float(steps.x[-1]), steps.alpha)
            objective = pieces.primal(guess.w, steps.e)
            upper = objective if steps.keeps_zeros else np.inf
            yield guess, pieces.iterate(guess, steps.e, upper, steps.v)
            if spent and not sharp:
                steps.recentre(objective)
            elif gain == 0:
                return


class _Steps:
    def __init__(self, pieces: Pieces, start: Guess) -> None:
        self.pieces, self.x = pieces, np.append(start.w, start.bias)
        self.penalised = np.append(np.ones(len(start.w)), 0.0)
        self.convexity = (1 - pieces.l1) * self.penalised
        reach = np.inf if pieces.form.fit_bias else 0.0
        bounds = np.append(pieces.w_lower, -reach), np.append(pieces.w_upper, reach)
        self.terms = Separable(pieces.l1 * self.penalised, *bounds)
        self.damping, self.keeps_zeros = FIRST_DAMPING, True
        self._curvature = Curvature(pieces.rows)
        self.e = pieces.shortfalls(start.w, start.bias)
        self.corner = WARM if start.alpha.any() else WIDEST
        self._round_off(start.alpha, 0.0)

    def recentre(self, objective: float) -> None:
        if self.count <= QUICK:
            self.corner = max(self.corner / SHARPER, SHARPEST)
        self._round_off(self.alpha, objective)

    def _round_off(self, centre: Floats, objective: float) -> None:
        p = self.pieces
        self.rate = np.where(p.ridge > 0, 1 / p.ridge, (p.ceiling - p.floor) / self.corner)
        self.count = 0
        self.centre, self.room = centre * p.cornered, p.room(centre, objective)
        if len(self.room):  # together, the limits are as stiff as the losses
            self.rate[p.sides] = p.form.cost.sum() / len(self.room) / self.corner / p.reach**2
            self.centre[p.sides] += self.rate[p.sides] * self.room
        self.alpha = self._slopes(self.e)
        self.v = p.combination(self.alpha)

    def slack(self) -> float:
        """What the corners add to the gap."""
        p, e, alpha = self.pieces, self.e, self.alpha
        corners = corner_gap(e[p.losses], alpha, p.cornered, p.floor, p.ceiling)
        return corners + float(alpha[p.sides] @ np.abs(e[p.sides] + self.room))

    def _slopes(self, e: Floats) -> Floats:
        p = self.pieces
        alpha = clipped_slopes(e, self.centre, self.rate, p.floor, p.ceiling)
        alpha[p.logistic] = p.ceiling[p.logistic] / (1 + np.exp(-e[p.logistic]))
        return alpha

    def _curvatures(self) -> Floats:
        p, alpha = self.pieces, self.alpha
        weights = self.rate * ((alpha > p.floor) & (alpha < p.ceiling))
        weights[p.logistic] = alpha[p.logistic] * (1 - alpha[p.logistic] / p.ceiling[p.logistic])
        return weights

    def step(self) -> float:
        """Take one, and return how much it stood to gain."""
        p, x = self.pieces, self.x
        slope = self.convexity * x - np.append(self.v, p.on_bias @ self.alpha)
        self.count += 1
        moved = self._least_of_model(slope)
        dx = moved - x
        rise = p.sign * (p.rows @ dx[:-1]) + p.on_bias * dx[-1]
        gain = -float(slope @ dx + self.terms.l1 @ (np.abs(moved) - np.abs(x)))
        if not gain > 0:
            self.keeps_zeros = True
            return 0.0 if np.isfinite(gain) else gain
        length, self.alpha = self._search(dx, rise, gain)
        self.x = moved if length == 1 else x + length * dx
        self.keeps_zeros = not self.x[moved == 0].any()
        self.e, self.v = self.e - length * rise, p.combination(self.alpha)
        self.damping *= (
            0.1 if length == 1 else 1.0 if length > 0.3 else min(0.5 / (length + 1e-9), 100)
        )
        self.damping = max(self.damping, LEAST_DAMPING)
        return gain

    def _least_of_model(self, slope: Floats) -> Floats:
        p, x, weights = self.pieces, self.x, self._curvatures()
        chosen, own = self._working_set(slope), self.convexity + self.damping * self._scales
        if len(chosen) > FEW_FEATURES:
            return minimise_by_columns(
                *self._by_column, weights, own, chosen, x, slope, self.terms, 0.1
            )
        H = np.zeros((len(chosen), len(chosen)))
        H[:-1, :-1] = self._curvature.on(chosen[:-1], weights)
        if p.form.fit_bias:
            weights = self._curvature.weights
            with_bias = p.combination(weights * p.on_bias)[chosen[:-1]]
            H[-1] = H[:, -1] = np.append(with_bias, weights @ p.on_bias**2)
        H.flat[:: len(H) + 1] += own[chosen]
        terms, moved = Separable(*(part[chosen] for part in self.terms)), x.copy()
        moved[chosen] = minimise_by_faces(H, x[chosen], slope[chosen], terms, 1e-3)
        return moved

    def _working_set(self, slope: Floats) -> Indices:
        """The weights that are free, those that most want to be, and last the bias."""
        x, (l1, lower, upper) = self.x, self.terms
        chosen = (x > lower) & (x < upper) & ((x != 0) | (l1 == 0))
        pulls = violations(x, slope, self.terms)
        waiting = np.flatnonzero(~chosen & (pulls > -0.1 * l1))
        most = max(NEWCOMERS, int(chosen.sum()))
        chosen[waiting[np.argsort(-pulls[waiting])[:most]]] = chosen[-1] = True
        return np.flatnonzero(chosen)

    def _search(self, dx: Floats, rise: Floats, gain: float) -> tuple[float, Floats]:
        """How far to step, up to 1, and the slopes there: to where the objective is nearly level.

        False position finds that, and halving the value at the end that stays keeps it quick.
        """
        l1_change = self.terms.l1 @ (np.abs(self.x + dx) - np.abs(self.x))

        def at(length: float) -> tuple[float, Floats]:
            x, alpha = self.x + length * dx, self._slopes(self.e - length * rise)
            return float((self.convexity * x) @ dx - alpha @ rise + l1_change), alpha

        low, high, at_low, at_high, length = 0.0, 1.0, -gain, 0.0, 1.0
        for _ in range(MOST_TRIALS):
            slope, alpha = at(length)
            if slope <= 0 and (length == 1 or slope >= -gain / 5):
                return length, alpha
            if 0 < slope <= gain / 5 and at(length / 2)[0] < -slope:  # so the objective has fallen
                return length, alpha
            if slope > 0:
                high, at_high, at_low = length, slope, at_low / 2
            else:
                low, at_low, at_high = length, slope, at_high / 2
            length = low + (high - low) * at_low / (at_low - at_high)
            length = min(length, high / 10) if low == 0 and slope < gain / 5 else length
        return low, at(low)[1]

    @cached_property
    def _scales(self) -> Floats:
        """Σ cost·x², for each feature and the bias. A feature that no row has borrows the mean."""
        p, cost = self.pieces, self.pieces.form.cost
        scales = np.append(np.bincount(p.form.row, cost) @ arrays.squared(p.form.X), cost.sum())
        return np.where(scales > 0, scales, scales.mean())

    @cached_property
    def _by_column(self) -> tuple[Rows, Rows]:
        """The rows with the bias as one more column, in CSC form; and their entries' squares."""
        p = self.pieces
        parts = p.rows, (p.sign * p.on_bias)[:, None]
        A = sparse.hstack([sparse.csc_array(part) for part in parts], format="csc")
        return A, arrays.squared(A).T
