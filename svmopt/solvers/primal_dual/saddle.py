"""The standard form as a saddle point, with a step length for each of its unknowns.

x = (w, b, t) is the model and the level. f(x) holds the prices of b and t, and the penalty's
quadratic part, ½q‖w‖². Every other term has multipliers in y, which is in three blocks:

    block       its part of Ax                     its terms
    lines       the margins, and the limits' sums  the losses and the constraints
    radial      w                                  the norm penalty, or the ball
    separable   w                                  the L1 norm, and the bounds

y takes steps of the lengths σ, and x takes its steps in a metric M. They converge if M ⪰ AᵀσA. With
equality, M is the change of variables that centres the rows and whitens them. Here `stretch` is the
factor by which a rougher M, such as a kernel's, must grow to meet that condition.
"""

from __future__ import annotations

import math

import numpy as np
from scipy.special import expit

from svmopt.problems import Problem
from svmopt.solvers.common.spectrum import largest_eigenvalue
from svmopt.solvers.primal_dual.coordinates import coordinates_of
from svmopt.support.arrays import Floats

SPARE, SAMPLING_SPARE = 1.03, 1.2  # factors on an estimate of ‖A‖², for its error
FADE, FAINTEST = 2.0, 1e-18  # an idle multiplier's weight is divided by FADE at each restart
MOST_CHANGE = 10.0  # of a block's weight, at one restart


class Saddle:
    def __init__(self, problem: Problem) -> None:
        self.space = space = coordinates_of(problem)
        self.form = form = space.form
        limits, share, width = form.limits, form.penalty.l1_share, len(space.mean)
        self.q, self.l1 = (0.0, 0.0) if share is None else (1 - share, share)
        self.prices = np.append(np.zeros(width), [form.bias_price, form.level_price or 0.0])

        count = len(form.row)
        self.pieces, self.limits = slice(count), slice(count, count + len(limits))
        self.lower = np.append(form.target - form.sign * form.fixed_bias, limits.lower)
        self.level = np.zeros(len(self.lower))  # the coefficients of t
        self.level[self.pieces] = form.counts & (form.level_price is not None)
        self.cost = np.maximum(form.cost, 1e-100 * form.cost.max())  # so as to divide by it
        self.logistic = np.flatnonzero(form.logistic & form.counts)

        is_separable = bool(self.l1) or limits.has_bounds
        ends = np.cumsum([0, len(self.lower), width * (share is None), width * is_separable])
        self.lines, self.radial, self.separable = map(slice, ends[:-1], ends[1:])
        self.has_radial, self.has_separable = share is None, is_separable and width > 0
        self.size, self._pulled = int(ends[-1]), (np.zeros(len(self.lower)), np.zeros(width + 1))

        # σ is a weight for the block, times each multiplier's own.
        self.weight = 1 / self.cost.sum() if form.is_minimax else 1.0
        reach = math.sqrt(np.sum(space.spread) / space.costs.sum()) or 1.0
        self.radial_weight = (
            reach / (1.0 if form.penalty.degree == 1 else form.radius or 1.0) * self.has_radial
        )
        self.own = np.ones(self.size)
        if len(limits):  # a limit costs about as much as the rows do, in its own direction
            reaches = space.metric(1.0, self.q + self.radial_weight + self.l1 * reach).reaches
            reaches = np.where(reaches > 0, reaches, 1.0) * math.sqrt(len(limits))
            self.cost = np.append(self.cost, 1 / reaches)
            self._weigh()
        self._set_lengths()

    # The two halves of a step.

    def descend(self, x: Floats, y: Floats) -> Floats:
        """The x′ that minimises L(x′, y) + ½‖x′ − x‖² in the metric M."""
        slope = self.prices - self.pull(y[self.lines])
        slope[:-2] += self.q * x[:-2]
        if self.has_radial:
            slope[:-2] -= y[self.radial]
        if self.has_separable:
            slope[:-2] -= y[self.separable]
        return x - np.append(self._direction(slope[:-1]), slope[-1] / self._of_level)

    def ascend(self, y: Floats, x: Floats) -> Floats:
        """The y′ that maximises L(x, y′) − ½ Σ (y′ − y)²/σ."""
        form, sigma, w = self.form, self.sigma, x[:-2]
        values = self.values(x)
        raised = y[self.lines] + sigma[self.lines] * (self.lower - values)
        alpha = np.minimum(np.maximum(raised[self.pieces] * self._shrink, 0.0), form.ceiling)
        if len(at := self.logistic):
            cost = self.cost[at]
            alpha[at] = cost * _entropic(raised[at] / sigma[at], cost / sigma[at])
        parts = [alpha]
        if len(form.limits):
            lowered = y[self.limits] + sigma[self.limits] * (
                form.limits.upper - values[self.limits]
            )
            parts.append(np.maximum(raised[self.limits], 0.0) + np.minimum(lowered, 0.0))
        if self.has_radial:
            u = y[self.radial] - self._of_norm * w
            if form.penalty.degree == 1:
                parts.append(u / max(self.space.norm(u), 1.0))
            else:
                inside = self._of_norm * form.radius
                parts.append(u * (1 - inside / n if (n := self.space.norm(u)) > inside else 0.0))
        if self.has_separable:
            parts.append(self.thresholded(w, y)[1])
        return np.concatenate(parts)

    def thresholded(self, w: Floats, y: Floats) -> tuple[Floats, Floats]:
        """A w nearby that has exact zeros and is within its bounds, and its multipliers."""
        sigma, limits = self.sigma[self.separable], self.form.limits
        u = y[self.separable] - sigma * w
        slope = u.clip(-self.l1, self.l1)
        free = (slope - u) / sigma
        held = free.clip(limits.w_lower, limits.w_upper)
        return held, slope + sigma * (held - free)

    # The products with the data.

    def values(self, x: Floats) -> Floats:
        """The lines' part of Ax."""
        values = self.space.values(x[:-1])
        return values if self.form.level_price is None else values + self.level * x[-1]

    def pull(self, y: Floats) -> Floats:
        """The lines' part of Aᵀy. With a kernel, it takes only the columns whose y has changed."""
        if self.form.kernel.is_linear:
            return np.append(self.space.combined(y), self.level @ y)
        before, known = self._pulled
        if 2 * np.count_nonzero(change := y - before) < np.count_nonzero(y):
            self._pulled = y, known + self.space.combined(change)
        else:
            self._pulled = y, self.space.combined(y)
        return np.append(self._pulled[1], self.level @ y)

    # The step lengths.

    def length(self, dx: Floats, dy: Floats) -> float:
        """The norm in which no step moves two points further apart."""
        w, dot = dx[:-2], self.space.dot
        square = self.weight * self._size(dx) + dot(w, self._of_w * w)
        square += dy[self.lines] @ (dy[self.lines] / self.sigma[self.lines] + 2 * self.values(dx))
        for block in (self.radial, self.separable):
            if len(u := dy[block]):
                square += dot(u, u / self.sigma[block] + 2 * w)
        return math.sqrt(abs(square))

    def rebalance(self, x_old: Floats, y_old: Floats, x: Floats, y: Floats) -> None:
        """Weigh x against y by how far each has moved, and let idle multipliers count for less."""
        dx, dy, norm = x - x_old, y - y_old, self.space.norm
        moved = dy[self.lines] @ (dy[self.lines] / (self.cost * self.own[self.lines]))
        self.weight = _balanced(self.weight, math.sqrt(moved), math.sqrt(abs(self._size(dx))))
        if dy[self.radial].any():
            self.radial_weight = _balanced(self.radial_weight, norm(dy[self.radial]), norm(dx[:-2]))
        # A multiplier is idle if it sat at a corner, and would stay there if x went on as it has.
        idle = (dy == 0) & (self.ascend(y, x + dx) == y)
        idle[self.lines] &= self.room(y[self.lines]) == 0
        idle[self.radial] = idle[self.radial].all()
        self.own = np.where(idle, np.maximum(self.own / FADE, FAINTEST), 1.0)
        self._weigh()
        self._set_lengths()

    def room(self, y: Floats) -> Floats:
        """How far each line's multiplier is from a corner of its term."""
        room = np.abs(y)
        room[self.pieces] = np.minimum(room[self.pieces], self.form.ceiling - y[self.pieces])
        return room

    def _weigh(self) -> None:
        cost = self.cost * self.own[self.lines]
        self.space.weigh(cost[self.pieces], cost[self.limits])

    def _set_lengths(self) -> None:
        space, own, self.sigma = self.space, self.own, np.empty(self.size)
        self.sigma[self.lines] = self.weight * self.cost * own[self.lines]
        self._of_norm = self.radial_weight * own[self.radial].max(initial=0.0)
        self.sigma[self.radial] = self._of_w = self._of_norm
        if self.has_separable:
            stiffness = self.weight * space.spread + self.q + self._of_norm
            stiffness[stiffness == 0] = 1.0
            self.sigma[self.separable] = stiffness * own[self.separable]
            self._of_w = self._of_w + self.sigma[self.separable]
        self.stretch = SPARE * self._squared_norm()
        self._direction = space.metric(self.weight * self.stretch, self.q + self._of_w).direction
        self._of_level = self.weight * self.stretch * space.total
        self._shrink = 1 / (1 + self.weight * own[self.pieces] * self.form.unit_curvature)

    def _squared_norm(self) -> float:
        """Of the lines' part of A, after the change of variables. It is 1 if that is perfect."""
        if self.space.is_sampled:  # a level, which is not whitened with the rest, adds at most 1
            return SAMPLING_SPARE + (self.form.level_price is not None)
        space, root = self.space, np.sqrt(self.sigma[self.lines])
        direction = space.metric(self.weight, 1e-6 * (self.q + self._of_w)).direction
        of_level = self.weight * space.total

        def times(v: Floats) -> Floats:
            g = self.pull(root * v)
            return root * self.values(np.append(direction(g[:-1]), g[-1] / of_level))

        return max(largest_eigenvalue(times, len(root)), 1e-6)

    def _size(self, x: Floats) -> float:
        """xᵀMx for the lines alone, at a weight of 1."""
        space, (b, t) = self.space, x[-2:]
        free = (b + space.dot(space.mean, x[:-2])) ** 2 + t * t
        return self.stretch * (space.variance(x[:-2]) + space.total * free)


def _balanced(weight: float, dual_move: float, primal_move: float) -> float:
    """Halfway, on a log scale, to the weight at which the two moves would count alike."""
    if dual_move == primal_move == 0:
        return weight
    change = math.sqrt(dual_move / weight / primal_move) if primal_move else math.inf
    return weight * min(max(change, 1 / MOST_CHANGE), MOST_CHANGE)


def _entropic(r: Floats, a: Floats) -> Floats:
    """The p for which logit(p) + ap = r. Newton's steps from the inflection never overshoot."""
    s = np.clip(0.0, r - a, r)
    for _ in range(100):
        p = expit(s)
        s = s - (step := (s + a * p - r) / (1 + a * p * (1 - p)))
        if not np.abs(step).max() > 1e-7:
            break
    return expit(s)
