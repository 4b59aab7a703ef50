"""The best model and multipliers that the epochs have come by, with their objectives."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import entr

from svmopt.problems import Multipliers
from svmopt.solvers.common.iterate import Iterate
from svmopt.solvers.subgradient.slopes import Rounded, Slopes
from svmopt.support.arrays import Floats

CLUMSY = 1e4  # the checker mends without our whitening, so its step may cost this much more


class Objectives:
    def __init__(self, f: Rounded, tol: float) -> None:
        self.f, self.space, self.form, self.tol = f, f.space, f.form, tol
        self.is_constraint = np.append(f.form.is_constraint, np.ones(len(f.form.limits), bool))
        nothing = partial(self.space.model, np.append(f.past.nearest, 0.0))
        self.best = Iterate(0.0, math.inf, nothing, self._multipliers(f.past.y))

    @property
    def gap(self) -> float:
        return self.form.gap(self.best.lower, self.best.upper)

    def offer(self, x: Floats, slopes: Slopes) -> float:
        """Keep what beats the best. Returns the gap that would be left if g were 0."""
        upper, x = self._primal(self.space.with_weights(x, slopes.nearest), slopes)
        if upper <= self.best.upper and np.isfinite(x).all():
            self.best = self.best._replace(upper=upper, model=partial(self.space.model, x))
        y = self._balanced(slopes.y)
        lower, excess = self._dual(y, self.space.combined(y)[:-1], slopes)
        if self.best.lower < lower < math.inf:
            self.best = self.best._replace(lower=lower, multipliers=self._multipliers(y / excess))
        hoped = self._dual(slopes.y, slopes.radial + slopes.separable, slopes)[0]
        return self.form.gap(hoped, upper)

    def _multipliers(self, y: Floats) -> Callable[[], Multipliers]:
        return partial(Multipliers, *np.split(y, [len(self.form.row)]))

    def _primal(self, x: Floats, slopes: Slopes) -> tuple[float, Floats]:
        """A large cost magnifies the least shortfall, so a separator is also tried scaled up."""
        form, x = self.form, self._confined(x)
        values, paying = self.space.values(x), np.flatnonzero(form.counts & (form.target > 0))
        upper = self._objective(x, values, slopes)
        if 0 < (least := (values[paying] / form.target[paying]).min(initial=1.0)) < 1:
            lifted = self._confined(x * (1 + self.tol / 100) / least)
            if (better := self._objective(lifted, self.space.values(lifted), slopes)) < upper:
                return better, lifted
        return upper, x

    def _confined(self, x: Floats) -> Floats:
        limits, norm = self.form.limits, self.space.norm(x[:-1])
        w = x[:-1] * min(1.0, self.form.radius * (1 - 1e-12) / norm)
        return self.space.with_weights(x, w.clip(limits.w_lower, limits.w_upper))

    def _objective(self, x: Floats, values: Floats, slopes: Slopes) -> float:
        """The checker mends a slight violation, and its price is counted. Any more is infinite."""
        form, f, norm = self.form, self.f, self.space.norm(x[:-1])
        shortfall = np.abs(values - values.clip(f.lower, f.upper))
        violation, curvature = shortfall * self.is_constraint, form.unit_curvature
        e = (shortfall - violation)[: len(form.row)]
        slope = np.where(e > 0, np.minimum(e / curvature, form.unit_ceiling), 0.0)
        paid = slope * (e - curvature * slope / 2)
        paid[f.logistic] = np.logaddexp(0.0, (f.lower - values)[f.logistic])
        if (r := form.penalty.l1_share) is None:
            penalty = form.penalty.value(norm)
        else:
            penalty = r * np.abs(x[:-1]).sum() + (1 - r) * norm**2 / 2
        objective = penalty + form.cost @ paid
        repair = violation @ (np.abs(slopes.y) + CLUMSY * f.stiffness * violation)
        repair += max(norm - form.radius, 0.0) * self.space.norm(slopes.radial)
        return float(objective + repair) if repair <= self.tol / 10 * objective else math.inf

    def _balanced(self, y: Floats) -> Floats:
        """A free bias needs the multipliers to cancel, so the heavier side is scaled down."""
        terms = y * self.space.bias_weights
        up, down = terms[terms > 0].sum(), -terms[terms < 0].sum()
        heavier = terms > 0 if up > down else terms < 0
        return np.where(heavier, y * (min(up, down) / max(up, down)), y)

    def _dual(self, y: Floats, v: Floats, slopes: Slopes) -> tuple[float, float]:
        """The objective of y, once it is divided by the excess of v over the penalty's slopes."""
        form, f, r = self.form, self.f, self.form.penalty.l1_share
        share = y[f.logistic] / f.cost[f.logistic]
        gain = _on_sides(y, f.lower, f.upper) - y @ (f.curvature * y) / 2
        gain += f.cost[f.logistic] @ (entr(share) + entr(1 - share))
        if form.limits.has_bounds:  # their prices take from v whatever pushes past them
            lower, upper = form.limits.w_lower, form.limits.w_upper
            bend = self.space.norm(slopes.radial) / (slopes.norm or 1.0) if r is None else 1 - r
            least = np.where(
                np.isinf(lower), lower, bend * lower + np.where(lower > 0, f.l1, -f.l1)
            )
            most = np.where(np.isinf(upper), upper, bend * upper + np.where(upper < 0, -f.l1, f.l1))
            held = v.clip(least, most)
            gain, v = gain + _on_sides(held - v, lower, upper), held
        if r == 1 or form.penalty.degree == 1:
            excess = np.abs(v).max(initial=1.0) if r else max(self.space.norm(v), 1.0)
            return float(gain / excess), excess
        if r is None:
            return float(gain - form.radius * self.space.norm(v)), 1.0
        return float(gain - self.space.norm(v - v.clip(-r, r)) ** 2 / (2 * (1 - r))), 1.0


def _on_sides(prices: Floats, lower: Floats, upper: Floats) -> float:
    return float(prices @ np.where(prices > 0, lower, np.where(prices < 0, upper, 0.0)))
