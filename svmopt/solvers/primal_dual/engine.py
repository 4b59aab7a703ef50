"""Take the primal-dual steps from a start, and turn their points into answers with two bounds."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from svmopt.certificate import Checked
from svmopt.problems import Multipliers, Problem
from svmopt.solvers.common.incumbent import Incumbent
from svmopt.solvers.common.iterate import Iterate, Iterates
from svmopt.solvers.common.objectives import Objectives
from svmopt.solvers.common.space import NEGLIGIBLE_COST, Function
from svmopt.solvers.primal_dual.coordinates import Features
from svmopt.solvers.primal_dual.saddle import Saddle
from svmopt.solvers.primal_dual.steps import LOOK_EVERY, steps
from svmopt.support.arrays import Floats, Indices


def run(best: Incumbent, start: Checked | None) -> Iterator[Indices]:
    """For the shapes that an Incumbent can judge."""
    saddle, space = Saddle(best.problem), best.space
    if start is not None:
        best.adopt(start)

    def function(x: Floats) -> Function:
        if space.features is not None:
            return space.function(
                np.zeros(space.size), space.weights_of(saddle.space.model(x[:-1]))
            )
        coef, scores = np.split(x[:-2], 2)
        return Function(coef[space.rows] * (space.pieces == space.rows), scores[space.rows])

    def gap(x: Floats) -> float:
        return best.form.gap(best.dual.lower, best.judge_function(function(x)).upper)

    for taken, (x, y) in enumerate(steps(saddle, *_first_point(saddle, start))):
        if taken % LOOK_EVERY == 0:
            dual = best.dual
            if (alpha := _feasible(saddle, y)) is not None:
                v_norm = saddle.space.norm(saddle.pull(alpha)[:-2])
                dual = best.judge_dual(alpha[space.pieces], v_norm)
            found = function(_sparing(saddle, x, y, gap, best.tol))
            best.keep(best.judge_function(found, lift=True, dual=dual), dual)
        yield space.everyone


def run_general(problem: Problem, tol: float, start: Checked | None) -> Iterates:
    found = Found(saddle := Saddle(problem), tol)
    if start is not None and (known := start.multipliers) is not None:
        bounds = start.certificate.lower, start.certificate.upper
        found.best = Iterate(*bounds, lambda: start.model, lambda: known)
    for taken, (x, y) in enumerate(steps(saddle, *_first_point(saddle, start))):
        # The first model is 0. If feasible, it would keep out better ones that need mending.
        if taken and taken % LOOK_EVERY == 0:
            found.offer(x, y)
        yield found.best


class Found:
    """The best model and the best multipliers so far, on a general form."""

    def __init__(self, saddle: Saddle, tol: float) -> None:
        self.saddle, self.space, self.form, self.tol = saddle, saddle.space, saddle.form, tol
        self.paid = np.flatnonzero(self.form.cost > NEGLIGIBLE_COST)
        self.objectives = Objectives(self.form, self.paid)
        nothing = partial(self.space.model, np.zeros(len(saddle.prices) - 1))
        self.best = Iterate(-math.inf, math.inf, nothing, self._multipliers(0 * saddle.lower))

    def offer(self, x: Floats, y: Floats) -> None:
        feasible = _feasible(self.saddle, y)
        if feasible is not None and (lower := self._lower(feasible, x, y)) > self.best.lower:
            self.best = self.best._replace(lower=lower, multipliers=self._multipliers(feasible))

        def gap(x: Floats) -> float:
            return self.form.gap(self.best.lower, self._upper(self._confined(x, y), y))

        x = self._confined(_sparing(self.saddle, x, y, gap, self.tol), y)
        if (upper := self._upper(x, y)) <= self.best.upper and np.isfinite(x).all():
            self.best = self.best._replace(upper=upper, model=partial(self.space.model, x[:-1]))

    def _multipliers(self, y: Floats) -> Callable[[], Multipliers]:
        return partial(Multipliers, y[self.saddle.pieces], y[self.saddle.limits])

    def _confined(self, x: Floats, y: Floats) -> Floats:
        """In the ball and the bounds, and with the zeros that an L1 norm asks for."""
        w, limits = x[:-2], self.form.limits
        w = self.saddle.thresholded(w, y)[0] if self.saddle.has_separable else w
        if (norm := self.space.norm(w)) > self.form.radius:
            w = (w * (self.form.radius / norm)).clip(limits.w_lower, limits.w_upper)
        return np.append(self.space.with_weights(x[:-1], w), x[-1])

    def _upper(self, x: Floats, y: Floats) -> float:
        saddle, values = self.saddle, self.saddle.values(x)
        sums, prices = values[saddle.limits], y[saddle.limits]
        w = self._as_long_as(x[:-2])
        objective = self.objectives.primal(w, values[self.paid], sums, y[self.paid], prices)
        return objective + float(saddle.prices[-2:] @ x[-2:])

    def _lower(self, feasible: Floats, x: Floats, y: Floats) -> float:
        saddle, norm, limits = self.saddle, self.space.norm, self.form.limits
        q = norm(y[saddle.radial]) / (norm(x[:-2]) or 1.0) if saddle.has_radial else saddle.q
        v = self._as_long_as(saddle.pull(feasible)[:-2])
        v, extra = self.objectives.within(v, q, limits.w_lower, limits.w_upper)
        return self.objectives.dual(v, feasible[self.paid], feasible[saddle.limits], extra)

    def _as_long_as(self, w: Floats) -> Floats:
        return w if self.form.kernel.is_linear else np.array([self.space.norm(w)])


def _feasible(saddle: Saddle, y: Floats) -> Floats | None:
    """The lines' multipliers, moved to meet the equalities of b and t, if they have the room.

    Each moves in proportion to its room, so those at 0 and at a ceiling stay there.
    """
    y, E = y[saddle.lines], np.array([saddle.space.bias_weights, saddle.level])
    for _ in range(4):
        lacking = saddle.prices[-2:] - E @ y
        if not np.isfinite(lacking).all():
            break
        if (np.abs(lacking) <= 1e-13 * (np.abs(E) @ np.abs(y))).all():
            return y
        moves = E * saddle.room(y)
        y = (y + np.linalg.lstsq(moves @ E.T, lacking)[0] @ moves).clip(*saddle.form.boxes)
    return None


def _sparing(
    saddle: Saddle, x: Floats, y: Floats, gap: Callable[[Floats], float], tol: float
) -> Floats:
    """A kernel's steps leave a trace on every row. Near the end, keep only the support vectors.

    Where the optimum is no sum of those, as in a ball that does not bind, the rest must stay.
    """
    if saddle.form.kernel.is_linear or (whole := gap(x)) > 1000 * tol:
        return x
    space = saddle.space
    support = space.transposed @ y[saddle.lines] != 0
    w = space.vector(x[: len(support)] * support)
    spare = np.append(space.with_weights(x[:-1], w), x[-1])
    return spare if whole > tol / 100 or gap(spare) <= tol else x


def _first_point(saddle: Saddle, start: Checked | None) -> tuple[Floats, Floats]:
    x, y = np.zeros(len(saddle.prices)), np.zeros(saddle.size)
    if start is None:
        return x, y
    form, space, model = saddle.form, saddle.space, start.model
    y[saddle.lines] = np.append(*start.multipliers or (form.by_piece(start.dual), ()))
    v = saddle.pull(y[saddle.lines].copy())[:-2]
    if isinstance(space, Features):
        x[:-2] = model.w[space.used]
    else:  # the model's centres need not be our rows, but at the optimum w is a multiple of v
        x[:-2] = v * (model.norm / (space.norm(v) or math.inf))
    x[-2] = model.bias * form.fit_bias
    if (tight := saddle.room(y[saddle.lines]) * saddle.level).any():  # they fall short by t
        x[-1] = tight @ np.where(tight > 0, saddle.lower - saddle.values(x), 0.0) / tight.sum()
    if saddle.has_separable:
        y[saddle.separable] = saddle.q * x[:-2] - v
    elif saddle.has_radial:
        y[saddle.radial] = -v
    return x, y
