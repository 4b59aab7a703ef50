"""The proximal method of multipliers, with Newton's steps, in high precision.

A round charges ε/2 times the squared distance of x and α from where they were. That gives each line
a curvature, and the round one answer, however degenerate the problem is. The multipliers drop out,

    α_j(x) = clip((e_j + ε·α_j) / (κ_j + ε)),

and Newton's method minimises the rest. Near an optimum, a round multiplies the error by about ε.
If no model is feasible, α runs off along a witness.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
from flint import arb, ctx

from svmopt.results.proof import Progress
from svmopt.solvers.exact.elimination import Objects, filled
from svmopt.solvers.exact.general.lines import Lines
from svmopt.solvers.exact.general.spaces import Coefficients, Space, Weights, floating, largest

MOST_ROUNDS, MOST_STEPS, MOST_TRIALS = 40, 200, 200
ROUNDS_AT_THE_LEAST = 6  # at the least ε, after which more precision is the better remedy
SOFTER = 2**6
FARTHEST = 2**17  # a logistic piece's slope has long been flat by this shortfall


def part_of_precision(divisor: int) -> Any:
    return arb(2) ** -(ctx.prec // divisor)


class Proximal:
    """`x` and `alpha` are the answer so far. `pull` is the slope of a norm or a ball at it."""

    def __init__(self, lines: Lines, basis: Objects, x: Objects, alpha: Objects) -> None:
        self.lines, form = lines, lines.problem.form
        self.space: Space = (Weights if form.kernel.is_linear else Coefficients)(lines, basis)
        self.target, self.floor, self.ceiling, self.curvature = map(
            floating, (lines.target, lines.floor, lines.ceiling, lines.curvature)
        )
        self.degree = 2 if form.penalty.l1_share is not None else form.penalty.degree
        # A ball is made a little smaller, so that the answer stays inside it when it is rounded.
        self.radius = (arb(form.radius) * (1 - part_of_precision(6))).mid()
        self.x, self.alpha = floating(x), self.clipped(floating(alpha))
        self.is_w = np.arange(lines.width) > 0
        self.longest = largest(self.space.units[1:]) if lines.width > 1 else arb(1)
        if (on_l1 := lines.owner < 0).any():
            rest = self.space.combination(self.alpha * ~on_l1)
            self.alpha[on_l1] = (self.x * lines.ridge - rest)[1:]
            self.alpha = self.clipped(floating(self.alpha))
        self.pull = self.space.combination(self.alpha) * (self.is_w & (self.degree != 2))
        self.change, self.softness = self.alpha * 0, 1  # the ball's ε is this times the others'
        usual = min([1 / self.longest**2, *self.ceiling[lines.is_piece & lines.has_ceiling]])
        self.mass = max(largest(self.alpha[lines.is_piece]), usual.mid())  # the multipliers' scale

    def run(self, epsilon: float, progress: Progress) -> bool:
        """Whether the answer has settled to a third of the precision."""
        steps, least, late = itertools.count(1), part_of_precision(6), 0
        weight = arb(epsilon)
        for _ in range(MOST_ROUNDS + ctx.prec // 32):
            moved, taken = _Round(self, weight).run(lambda: progress("Refining", next(steps), None))
            if moved <= part_of_precision(3):
                return True
            if (late := late + (weight == least and self.softness == 1)) > ROUNDS_AT_THE_LEAST:
                break
            factor = 8 if taken > 6 else 2**20 if taken < 3 else 2**8
            if weight == least or taken < 3:
                self.softness = max(self.softness // min(factor, 2**10), 1)
            weight = max(weight / factor, least)
        return False

    def clipped(self, alpha: Objects) -> Objects:
        alpha = np.where(self.lines.has_floor & (alpha < self.floor), self.floor, alpha)
        return np.where(self.lines.has_ceiling & (alpha > self.ceiling), self.ceiling, alpha)


class _Round:
    def __init__(self, state: Proximal, epsilon: Any) -> None:
        self.state, self.space, self.lines, self.epsilon = state, state.space, state.lines, epsilon
        self.stiffness = floating(self.space.units**2 * (epsilon * state.mass))
        give = floating(self.space.sizes**2 * (epsilon / state.mass))
        self.offset, self.gain = (
            floating(give * state.alpha),
            floating(1 / (state.curvature + give)),
        )
        give = epsilon * state.softness / (state.mass * state.longest**2)
        self.give = give.mid() if state.degree < 2 else arb(1)

    def run(self, after_step: Callable[[], object]) -> tuple[Any, int]:
        """Move the state to this round's answer. Return how far that was, and the steps taken."""
        state, space, x = self.state, self.space, self.state.x
        for taken in range(MOST_STEPS + 1):
            e = floating(state.target - space.values(x))
            z = floating(state.pull + x * state.is_w / self.give)
            square = space.inner(z, z) if state.degree < 2 else arb(0)
            alpha, (factor, bend) = self._multipliers(e), self._penalty(square)
            pull = floating(z * factor * (state.degree < 2))
            gradient = floating(
                z * factor + self.stiffness * (x - state.x) - space.combination(alpha)
            )
            moved = max(
                space.reach(floating(x - state.x)),
                largest((alpha - state.alpha) * space.sizes / state.mass),
                self._force(pull - state.pull),
            )
            enough = self.epsilon * max(moved, part_of_precision(3)) / 16
            if self._force(gradient) <= enough or taken == MOST_STEPS:
                break
            step = self._newton(e, alpha, gradient, z, factor, bend)
            step = floating(step * self._length(x, step, e, z, square))
            x = floating(x + step)
            if state.degree == 0 and taken % 4 == 3 and self._creeps(step, square, factor):
                state.softness, self.give = state.softness * SOFTER, self.give * SOFTER
            after_step()
        state.x, state.alpha, state.pull, state.change = x, alpha, pull, alpha - state.alpha
        return moved, taken

    def _creeps(self, step: Objects, square: Any, factor: Any) -> bool:
        """A straight step leaves the ball's surface, so a stiff ball keeps every step short."""
        drift = self.space.inner(step, step) / self.give**2
        return bool(0 < factor < 1 / SOFTER and factor * square < 32 * drift)

    def _force(self, gradient: Objects) -> Any:
        """Its size, beside that of the multipliers."""
        return (self.space.reach(floating(gradient / self.space.units**2)) / self.state.mass).mid()

    def _multipliers(self, e: Objects) -> Objects:
        state, logistic = self.state, self.lines.logistic
        alpha = state.clipped(floating((e + self.offset) * self.gain))
        near = floating(np.clip(e[logistic], -FARTHEST, FARTHEST))
        alpha[logistic] = floating(state.ceiling[logistic] / (1 + np.exp(-near)))
        return alpha

    def _penalty(self, square: Any) -> tuple[Any, Any]:
        """Its gradient is factor·z, whose derivative in z is factor + bend·zzᵀ. `square` is ‖z‖².

        For a norm, that gradient is z brought into the unit ball; for a ball, what sticks out.
        """
        if self.state.degree == 2:
            return arb(self.lines.ridge).mid(), arb(0)
        is_norm, norm = self.state.degree == 1, max(square.mid(), arb(0)).sqrt().mid()
        edge = arb(1) if is_norm else (self.state.radius / self.give).mid()
        if norm <= edge:
            return arb(int(is_norm)), arb(0)
        inside, bend = (edge / norm).mid(), (edge / norm**3).mid()
        return (inside, -bend) if is_norm else ((1 - inside).mid(), bend)

    def _newton(
        self, e: Objects, alpha: Objects, gradient: Objects, z: Objects, factor: Any, bend: Any
    ) -> Objects:
        state, lines, logistic = self.state, self.lines, self.lines.logistic
        D = np.where(alpha == floating((e + self.offset) * self.gain), self.gain, arb(0))
        D[logistic] = alpha[logistic] * (1 - alpha[logistic] / state.ceiling[logistic])
        free = np.flatnonzero((D := floating(D)) > 0)
        diagonal = floating(self.stiffness + filled(lines.width, factor / self.give) * state.is_w)
        wanted = np.column_stack([-gradient] if bend.is_zero() else [-gradient, z])
        step, *others = self.space.solve(diagonal, free, D[free], wanted).T
        for other in others:  # Sherman and Morrison's formula
            share = self.space.inner(z, step) / (self.give / bend + self.space.inner(z, other))
            step = floating(step - other * share.mid())
        return step

    def _length(self, x: Objects, step: Objects, e: Objects, z: Objects, square: Any) -> Any:
        """Nearly the best length of `step`, up to 1."""
        state, space = self.state, self.space
        fall, along, own = space.values(step), space.inner(z, step), space.inner(step, step)
        held = floating(self.stiffness * step)
        base = space.inner(floating(x - state.x), held) + (x[0] - state.x[0]) * held[0]
        rise = space.inner(step, held) + step[0] * held[0]

        def slope(length: Any) -> Any:
            far = length / self.give
            factor = self._penalty(square + far * (2 * along + far * own))[0]
            pushed = np.dot(self._multipliers(floating(e - fall * length)), fall)
            return (factor * (along + far * own) + base + rise * length - pushed).mid()

        def corners() -> list[Any]:
            """The lengths at which a multiplier meets an end of its box."""
            found: list[Any] = []
            for has, end in (
                (self.lines.has_floor, state.floor),
                (self.lines.has_ceiling, state.ceiling),
            ):
                at = has & ~self.lines.logistic & (fall != 0)
                found += list(floating((e + self.offset - end / self.gain)[at] / fall[at]))
            return sorted(length for length in found if 0 < length < 1)

        return _root(slope, corners)


def _root(slope: Callable[[Any], Any], corners: Callable[[], list[Any]]) -> Any:
    """Where a rising function crosses 0, or 1 if it has not by then."""
    low, high = (arb(0), slope(arb(0))), (arb(1), slope(arb(1)))
    if low[1] >= 0 or high[1] <= -low[1] / 2**20:
        return high[0]
    between, enough = corners(), -low[1] / 2**6
    while between:
        middle = len(between) // 2
        if (point := (between[middle], slope(between[middle])))[1] < 0:
            low, between = point, between[middle + 1 :]
        else:
            high, between = point, between[:middle]
    for trial in range(MOST_TRIALS):  # without a logistic piece or a norm, the first trial hits it
        share = arb(0.5) if trial % 2 else low[1] / (low[1] - high[1])
        length = (low[0] + share * (high[0] - low[0])).mid()
        if abs(value := slope(length)) <= enough:
            break
        low, high = ((length, value), high) if value < 0 else (low, (length, value))
    return length
