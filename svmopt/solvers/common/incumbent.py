"""The best function and dual point that a method has found, by its own quick arithmetic."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from svmopt.certificate import Checked
from svmopt.certificate.scope import require_known, require_quotas
from svmopt.models.model import Model
from svmopt.results import Step
from svmopt.solvers.common.bias import (
    balancing_bias,
    hinge_bias_alone,
    quota_offset,
    squared_hinge_bias,
)
from svmopt.solvers.common.iterate import Iterates
from svmopt.solvers.common.safe_norm import SafeNorm
from svmopt.solvers.common.space import Function, Space
from svmopt.support.arrays import Floats, Indices


@dataclass(frozen=True)
class Primal:
    """factor · function + bias is feasible, and has the objective `upper`.

    An answer that came from elsewhere is held as `model` instead.
    """

    upper: float
    function: Function
    factor: float
    bias: float
    model: Model | None = None


@dataclass(frozen=True)
class Dual:
    """factor · alpha is feasible, and has the dual objective `lower`."""

    lower: float
    alpha: Floats
    factor: float = 1.0


class Incumbent:
    """Methods offer their iterates here, and the driver reads off when to call the checker.

    Where losses are paid, `costs` is each row's price for a shortfall of 1, or for its square.
    """

    def __init__(self, space: Space, tol: float) -> None:
        self.space, self.problem, self.tol = space, space.problem, tol
        self.form, pieces = (form := space.form), space.pieces
        # No answer to anything else could be certified.
        (require_quotas if form.has_quotas else require_known)(form)
        self.costs = form.ceiling[pieces]
        if form.smooth_only:
            self.costs = form.cost[pieces] / (2 * form.unit_curvature[pieces])
        self.targets = form.target[pieces] - space.y * form.fixed_bias
        if form.is_separation:  # up to the scale of w, it is the minimax problem with no targets
            self.targets = np.zeros(space.size)
        self.margin_at_most = math.inf  # the least ‖v(p)‖ so far, in a separation
        self.norm_at_most = SafeNorm(space, tol)
        self.overruled = False  # by the checker
        self.caution = 1.0  # the share of tol that `gap` should reach before the checker is asked
        self.primal = self.latest = self.judge_function(space.zero())
        may_be_negative = form.is_minimax or (form.has_quotas and not form.pairs_cancel)
        self.dual = Dual(-math.inf if may_be_negative else 0.0, np.zeros(space.size))

    @property
    def gap(self) -> float:
        return self.form.gap(self.dual.lower, self.primal.upper)

    @property
    def is_due(self) -> bool:
        """Whether it is time to ask the checker."""
        return self.gap <= self.tol * self.caution

    def offer(self, function: Function, alpha: Floats, v_norm: float) -> None:
        """Keep either of them that beats the best so far. `v_norm` is ‖v(alpha)‖."""
        self.keep(self.judge_function(function), self.judge_dual(alpha, v_norm))

    def keep(self, primal: Primal, dual: Dual, *, together: bool = False) -> None:
        """With `together`, keep both or neither, so that the model stays the dual point's own."""
        if not math.isfinite(primal.function.norm + primal.bias):
            return
        self.latest = primal
        gap = self.form.gap(dual.lower, primal.upper)
        if self.form.has_quotas and gap >= 1:  # bounds on either side of 0: the gap ranks nothing
            together = False
        both = gap <= max(self.tol, self.gap if together else 0.0)
        if both or (not together and primal.upper <= self.primal.upper):
            self.primal = primal
        if both or (not together and dual.lower >= self.dual.lower):
            self.dual = dual

    def offered(self, iterates: Iterates) -> Iterator[Indices]:
        """Follow a method that keeps its own best answer, and works on every row at each step."""
        space, penalty, zero, last = self.space, self.form.penalty, self.space.zero(), None
        for iterate in iterates:
            if iterate is not last:
                last, alpha = iterate, iterate.multipliers().alpha[space.pieces]
                primal = Primal(iterate.upper, zero, 1.0, 0.0, iterate.model())
                self.keep(primal, Dual(iterate.lower, alpha))
                if self.form.is_separation and iterate.lower > 0:
                    margin = (penalty.value(1.0) / iterate.lower) ** (1 / penalty.degree)
                    self.margin_at_most = min(self.margin_at_most, margin)
            yield space.everyone

    def adopt(self, checked: Checked) -> None:
        """Take the checker's word, so that a flattering estimate cannot keep out better answers."""
        certificate, self.overruled = checked.certificate, True
        self.primal = replace(self.primal, upper=certificate.upper, model=checked.model)
        self.dual = Dual(certificate.lower, self.space.gather(checked.dual))

    def step(self, iteration: int, rows: Indices) -> Step:
        primal, latest, dual = self.primal, self.latest, self.dual
        return Step(
            iteration,
            dual.lower,
            primal.upper,
            self.gap,
            self.space.rows[rows],
            lambda: self.model(primal),
            lambda: self.model(latest),
            lambda: self.space.spread(dual.factor * dual.alpha),
        )

    def dual_by_row(self) -> Floats:
        return self.space.spread(self.dual.factor * self.dual.alpha)

    def model(self, primal: Primal) -> Model:
        return primal.model or self.space.model(primal.function.times(primal.factor), primal.bias)

    def loss(self, scores: Floats) -> tuple[float, float]:
        """The objective without its penalty, at the best bias that is allowed; and that bias."""
        form, y = self.form, self.space.y
        if form.constraints_only:
            violations = self.targets - y * scores
            if form.fit_bias:
                return balancing_bias(violations, y)[::-1]
            return float(violations.max()), form.fixed_bias
        if form.has_quotas:
            return self._loss_with_quotas(self.targets - y * scores)
        best_bias = hinge_bias_alone if form.boxes_only else squared_hinge_bias
        bias = best_bias(scores, y, self.costs, self.targets) if form.fit_bias else 0.0
        return self._total_loss(y * (scores + bias)), bias

    def judge_function(
        self, function: Function, *, lift: bool = False, dual: Dual | None = None
    ) -> Primal:
        """With `lift`, also try scaling up a hair: a large C magnifies the least shortfall.

        That takes a sum over the `dual` point past its ceilings, so there it must be well worth it.
        """
        form, norm, penalty = self.form, function.norm, self.form.penalty.value
        if form.is_minimax:
            norm = self.norm_at_most(function)
            factor = form.radius / norm if norm > form.radius else 1.0
            violation, bias = self.loss(factor * function.scores)
            return Primal(violation, function, factor, bias)
        loss, bias = self.loss(function.scores)
        if form.is_separation:
            if not (loss < -np.finfo(float).tiny and norm > 0):  # 1 / loss must not overflow
                return Primal(math.inf, function, 1.0, bias)
            return Primal(penalty(norm / -loss), function, 1 / -loss, bias / -loss)
        plain = Primal(penalty(norm) + loss, function, 1.0, bias)
        if not (lift and form.unit_targets):
            return plain
        margins = self.space.y * (function.scores + bias)
        least = margins[margins > 1 - max(self.tol, 1e-9)].min(initial=1.0)
        if least == 1:
            return plain
        factor = float(1 + 2 * np.finfo(float).eps) / float(least)
        upper = penalty(factor * norm) + self._total_loss(factor * margins)
        worthwhile = upper < plain.upper * (1 - min(self.tol, 1e-9) / 10)
        if dual is not None and (dual.alpha >= self.costs).any():
            lifted, as_it_is = (form.gap(dual.lower, value) for value in (upper, plain.upper))
            worthwhile &= as_it_is > max(self.tol, 2 * lifted)
        return Primal(upper, function, factor, factor * bias) if worthwhile else plain

    def judge_dual(self, alpha: Floats, v_norm: float) -> Dual:
        """`alpha` must meet the dual's linear constraints; a distribution may be unscaled."""
        form, normed = self.form, self.form.penalty.degree == 1
        if form.is_penalised or form.has_quotas:
            gain = self.gain(alpha)
            if normed:
                return Dual(gain / max(1.0, v_norm), alpha, 1 / max(1.0, v_norm))
            price = 0.0 if form.boxes_only else float(alpha @ (alpha / (4 * self.costs)))
            return Dual(gain - v_norm * v_norm / 2 - price, alpha)
        total = float(alpha.sum())
        if form.is_minimax:
            gain = float(alpha @ self.targets) - form.radius * v_norm
            return Dual(gain / total, alpha, 1 / total) if total > 0 else Dual(-math.inf, alpha)
        if total > 0:
            self.margin_at_most = min(self.margin_at_most, v_norm / total)
        if not v_norm > 1e-150 * total:
            return Dual(0.0, alpha)
        factor = 1 / v_norm if normed else total / v_norm / v_norm
        return Dual(form.penalty.value(total / v_norm), alpha, factor)

    def gain(self, alpha: Floats) -> float:
        return float((alpha * self.targets).sum())

    def _loss_with_quotas(self, shortfalls: Floats) -> tuple[float, float]:
        """Each sign has an offset of its own, t + b or t − b, whose price is its quota."""
        loss, offsets = 0.0, []
        for sign, quota in zip((1, -1), self.form.quotas, strict=False):
            own, costs = shortfalls[side := self.space.y == sign], self.costs[side]
            offsets.append(offset := quota_offset(own, costs, quota))
            loss += quota * offset + float(costs @ np.maximum(own - offset, 0.0))
        return loss, offsets[0] if len(offsets) == 1 else (offsets[0] - offsets[1]) / 2

    def _total_loss(self, margins: Floats) -> float:
        shortfalls = np.maximum(0.0, self.targets - margins)
        return float(self.costs @ (shortfalls if self.form.boxes_only else shortfalls**2))
