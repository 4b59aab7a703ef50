"""The best function and dual point that a method has found, by its own quick arithmetic."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from svmopt import losses
from svmopt.certificate import Checked
from svmopt.certificate.evaluation import measure
from svmopt.models.model import Model
from svmopt.problems import HardMargin, SoftMargin, SparseProblem, fixed_bias
from svmopt.results import Step, gap_between
from svmopt.solvers.common.bias import balancing_bias, hinge_bias_alone, squared_hinge_bias
from svmopt.solvers.common.space import Function, Space
from svmopt.support.arrays import Floats, Indices

USUAL_DOUBT = 2.0**-25  # ‖w‖² may be off by the square of this times Σ|coef_i|·‖Φ_i‖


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
    """Methods offer their iterates here, and the driver reads off when to call the checker."""

    def __init__(self, space: Space, tol: float) -> None:
        self.space, self.problem, self.tol = space, space.problem, tol
        problem = self.problem
        self.costs = problem.costs[space.rows] if isinstance(problem, SoftMargin) else np.empty(0)
        # The hard margin is C.1 or D.1 with h = 0, up to the scale of w.
        self.targets = np.zeros(space.size)
        if isinstance(problem, SparseProblem):
            self.targets = problem.targets[space.rows] - space.y * fixed_bias(problem)
        self.margin_at_most = math.inf  # the least ‖v(p)‖ so far, for a hard margin
        self._doubt, self._asked_at = USUAL_DOUBT, 0.0
        self.overruled = False  # by the checker
        self.primal = self.latest = self.judge_function(space.zero())
        self.dual = Dual(
            -math.inf if isinstance(problem, SparseProblem) else 0.0, np.zeros(space.size)
        )

    @property
    def gap(self) -> float:
        return gap_between(self.problem, self.dual.lower, self.primal.upper)

    def offer(self, function: Function, alpha: Floats, v_norm: float) -> None:
        """Keep either of them that beats the best so far. `v_norm` is ‖v(alpha)‖."""
        self.keep(self.judge_function(function), self.judge_dual(alpha, v_norm))

    def keep(self, primal: Primal, dual: Dual, *, together: bool = False) -> None:
        """With `together`, keep both or neither, so that the model stays the dual point's own."""
        if not math.isfinite(primal.function.norm + primal.bias):
            return
        self.latest = primal
        gap = gap_between(self.problem, dual.lower, primal.upper)
        both = gap <= max(self.tol, self.gap if together else 0.0)
        if both or (not together and primal.upper <= self.primal.upper):
            self.primal = primal
        if both or (not together and dual.lower >= self.dual.lower):
            self.dual = dual

    def adopt(self, checked: Checked) -> None:
        """Take the checker's word, so that a flattering estimate cannot keep out better answers."""
        certificate, self.overruled = checked.certificate, True
        self.primal = replace(self.primal, upper=certificate.upper, model=checked.model)
        self.dual = Dual(certificate.lower, checked.dual[self.space.rows])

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

    def model(self, primal: Primal) -> Model:
        return primal.model or self.space.model(primal.function.times(primal.factor), primal.bias)

    def loss(self, scores: Floats) -> tuple[float, float]:
        """The objective without its penalty, at the best bias that is allowed; and that bias."""
        problem, y = self.problem, self.space.y
        if not isinstance(problem, SoftMargin):
            violations = self.targets - y * scores
            if problem.fit_bias:
                return balancing_bias(violations, y)[::-1]
            return float(violations.max()), fixed_bias(problem)
        bias = 0.0
        if problem.fit_bias and problem.loss == "hinge":
            bias = hinge_bias_alone(scores, y, self.costs)
        elif problem.fit_bias:
            bias = squared_hinge_bias(scores, y, self.costs)
        return self._total_loss(y * (scores + bias)), bias

    def judge_function(self, function: Function, *, lift: bool = False) -> Primal:
        """With `lift`, also try scaling up a hair: a large C magnifies the least shortfall."""
        problem, norm = self.problem, function.norm
        if isinstance(problem, SparseProblem):
            norm = self.norm_at_most(function)
            factor = problem.radius / norm if norm > problem.radius else 1.0
            violation, bias = self.loss(factor * function.scores)
            return Primal(violation, function, factor, bias)
        loss, bias = self.loss(function.scores)
        if isinstance(problem, HardMargin):
            if not (loss < 0 < norm):
                return Primal(math.inf, function, 1.0, bias)
            return Primal(self._penalty(norm / -loss), function, 1 / -loss, bias / -loss)
        plain = Primal(self._penalty(norm) + loss, function, 1.0, bias)
        if not lift:
            return plain
        margins = self.space.y * (function.scores + bias)
        least = margins[margins > 1 - max(self.tol, 1e-9)].min(initial=1.0)
        if least == 1:
            return plain
        factor = float(1 + 2 * np.finfo(float).eps) / float(least)
        upper = self._penalty(factor * norm) + self._total_loss(factor * margins)
        worthwhile = upper < plain.upper * (1 - min(self.tol, 1e-9) / 10)
        return Primal(upper, function, factor, factor * bias) if worthwhile else plain

    def judge_dual(self, alpha: Floats, v_norm: float) -> Dual:
        """`alpha` must meet the dual's linear constraints; a distribution may be unscaled."""
        problem, total = self.problem, float(alpha.sum())
        if isinstance(problem, SparseProblem):
            gain = float(alpha @ self.targets) - problem.radius * v_norm
            return Dual(gain / total, alpha, 1 / total) if total > 0 else Dual(-math.inf, alpha)
        if isinstance(problem, HardMargin):
            if total > 0:
                self.margin_at_most = min(self.margin_at_most, v_norm / total)
            if not v_norm > 1e-150 * total:
                return Dual(0.0, alpha)
            factor = 1 / v_norm if problem.penalty == "norm" else total / v_norm / v_norm
            return Dual(self._penalty(total / v_norm), alpha, factor)
        if problem.penalty == "norm":
            return Dual(total / max(1.0, v_norm), alpha, 1 / max(1.0, v_norm))
        price = 0.0 if problem.loss == "hinge" else float(alpha @ (alpha / (4 * self.costs)))
        return Dual(total - v_norm * v_norm / 2 - price, alpha)

    def norm_at_most(self, function: Function) -> float:
        """Huge coefficients that cancel leave ‖w‖ in doubt, and the checker assumes the worst.

        Where that matters, ask it how much, and ask again as the coefficients grow.
        """
        if self.space.features is not None or not np.isfinite(function.coef).all():
            return function.norm
        reach = float(np.abs(function.coef) @ self.space.lengths)
        most = math.hypot(function.norm, reach * self._doubt)
        if most > function.norm * (1 + max(self.tol / 100, 1e-12)) and reach > 4 * self._asked_at:
            norm = measure(self.problem, self.space.model(function, 0.0), [], self.tol / 20)[0].norm
            doubt = math.sqrt((norm.at_most - norm.value) * (norm.at_most + norm.value)) / reach
            self._doubt, self._asked_at = 1.1 * doubt if doubt < 1 else USUAL_DOUBT, reach
        return math.hypot(function.norm, reach * self._doubt)

    def _penalty(self, norm: float) -> float:
        assert not isinstance(self.problem, SparseProblem)
        return norm if self.problem.penalty == "norm" else norm * norm / 2

    def _total_loss(self, margins: Floats) -> float:
        assert isinstance(self.problem, SoftMargin)
        loss = losses.hinge if self.problem.loss == "hinge" else losses.squared_hinge
        return float(self.costs @ loss(margins))
