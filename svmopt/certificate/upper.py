"""Upper bounds: make a model feasible, then evaluate the primal objective."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from svmopt.certificate.evaluation import Measured
from svmopt.certificate.lower import ARITHMETIC, WORTH_REPORTING
from svmopt.problems import (
    HardMargin,
    MarginProblem,
    Problem,
    SoftMargin,
    SparseProblem,
    fixed_bias,
)


@dataclass(frozen=True)
class Upper:
    """The feasible model is factor·w with `bias`. `value` is its objective, and `bound` allows
    for rounding."""

    factor: float
    bias: float
    value: float
    bound: float
    repairs: tuple[str, ...] = ()


def upper_bound(problem: Problem, model: Measured, bias: float, *, nudge: bool) -> Upper:
    """With `nudge`, a soft-margin model may be scaled up a hair where that lowers its bound."""
    repairs: tuple[str, ...] = ()
    if not problem.fit_bias and bias != fixed_bias(problem):
        bias = fixed_bias(problem)
        repairs = (f"set the bias to {bias:.6g}, as the problem fixes it",)
    if isinstance(problem, HardMargin):
        upper = _hard(problem, model, bias)
    elif isinstance(problem, SoftMargin):
        factors = _nudges(problem, model, bias) if nudge else []
        uppers = [_soft(problem, model, factor, factor * bias) for factor in [1.0, *factors]]
        upper = min(uppers, key=lambda upper: upper.bound)
    else:
        upper = _sparse(problem, model, bias)
    if not math.isfinite(upper.bound):
        return Upper(1.0, bias, math.inf, math.inf, repairs + upper.repairs)
    return Upper(upper.factor, upper.bias, upper.value, upper.bound, repairs + upper.repairs)


def _penalty(problem: MarginProblem, norm: float) -> float:
    return norm if problem.penalty == "norm" else norm * norm / 2


def _hard(problem: HardMargin, model: Measured, bias: float) -> Upper:
    """A model whose least margin is m > 0 is feasible once divided by m."""
    margins, at_least = model.margins(problem.y, 1.0, bias)
    least = float(at_least.min())
    if not least > 0:
        note = "the model does not separate the rows, so it gives no upper bound"
        return Upper(1.0, bias, math.inf, math.inf, (note,))
    seen = float(margins.min())
    repairs = (f"divided the model by its least margin, {seen:.6g}",)
    return Upper(
        1 / seen,
        bias / seen,
        _penalty(problem, model.norm.value / seen),
        _penalty(problem, model.norm.at_most / least) * (1 + ARITHMETIC),
        repairs if abs(seen - 1) > WORTH_REPORTING else (),
    )


def _soft(problem: SoftMargin, model: Measured, factor: float, bias: float) -> Upper:
    power, rows = (1 if problem.loss == "hinge" else 2), problem.costs > 0
    value, bound = (
        _penalty(problem, factor * norm)
        + float(np.sum(problem.costs[rows] * np.maximum(0.0, 1 - margins[rows]) ** power))
        for norm, margins in zip(
            (model.norm.value, model.norm.at_most),
            model.margins(problem.y, factor, bias),
            strict=True,
        )
    )
    return Upper(factor, bias, value, bound * (1 + ARITHMETIC))


def _nudges(problem: SoftMargin, model: Measured, bias: float) -> list[float]:
    """Factors that lift the rows on the margin clear of rounding, which a large C would magnify."""
    margins, at_least = model.margins(problem.y, 1.0, bias)
    safe = at_least - 2 * (margins - at_least)
    near = [safe[(safe < 1) & (safe > 1 - width)] for width in (1e-12, 1e-10, 1e-8, 1e-6, 1e-4)]
    return [1 / float(rows.min()) for rows in near if len(rows)]


def _sparse(problem: SparseProblem, model: Measured, bias: float) -> Upper:
    """A model outside the ball is projected onto it."""
    radius, norm = problem.radius, model.norm
    factor = radius / norm.value if norm.value > radius else 1.0
    surely_inside = radius / norm.at_most if norm.at_most > radius else 1.0
    value, bound = (
        float((problem.targets - margins)[problem.active].max())
        for margins in (
            model.margins(problem.y, factor, bias)[0],
            model.margins(problem.y, surely_inside, bias)[1],
        )
    )
    bound = max(value, bound) + ARITHMETIC * (1 + abs(bound))
    repairs = (f"projected the model onto the ball, from norm {norm.value:.6g}",)
    return Upper(factor, bias, value, bound, repairs if factor < 1 - WORTH_REPORTING else ())
