"""Lower bounds, by weak duality: make a dual point feasible, then evaluate the dual objective."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from svmopt.certificate.arithmetic import ROUNDOFF, UNDERFLOW, rounded_sum, total
from svmopt.certificate.evaluation import Norm
from svmopt.certificate.scope import require_known
from svmopt.problems import StandardForm
from svmopt.support.arrays import Floats

# Covers one `total`, the last step to an exactly feasible point, and the dozen other operations
# that combine measured values into a bound.
ARITHMETIC = 64 * ROUNDOFF

# A smaller change than this is made in silence: it is rounding, not a fault of the solver.
WORTH_REPORTING = 1e-9

LIGHTEST_SIDE = 1e-280  # below this total, underflow could leave the two signs unbalanced


@dataclass(frozen=True)
class Lower:
    """`value` is the objective of the feasible point `dual`, and `bound` allows for rounding."""

    dual: Floats
    value: float
    bound: float
    repairs: tuple[str, ...] = ()


def make_feasible(form: StandardForm, dual: Floats) -> tuple[Floats, tuple[str, ...]]:
    """Meet the box, and the equalities to within five roundoffs of each multiplier."""
    repairs = []

    def repaired(new: Floats, what: str) -> Floats:
        if np.abs(new - dual).max() > WORTH_REPORTING * dual.max():
            repairs.append(what)
        return new

    dual = repaired(np.clip(dual, 0.0, form.ceiling), "clipped the dual point to its bounds")
    if form.is_minimax:
        dual = repaired(_distribution(form, dual), "normalised the dual point")
    elif form.fit_bias:
        dual = repaired(_balanced(form.sign, dual), "scaled down the dual point's heavier class")
    return dual, tuple(repairs)


def lower_bound(form: StandardForm, dual: Floats, v: Norm) -> Lower:
    """`dual` has been through `make_feasible`, and `v` is its ‖v‖."""
    require_known(form)
    if form.is_minimax:
        return _minimax(form, dual, v)
    lower = _separation(form, dual, v) if form.is_separation else _penalised(form, dual, v)
    if not lower.bound > 0:  # α = 0 is always feasible
        return Lower(lower.dual, lower.value if lower.value > 0 else 0.0, 0.0, lower.repairs)
    return lower


def curvature_price(form: StandardForm, alpha: Floats) -> float:
    """½ Σ κ_j α_j²."""
    if not form.smooth_only:
        return 0.0
    used = alpha > 0
    slopes = alpha[used] * form.unit_curvature[used] / (2 * form.cost[used])
    return total(alpha[used] * slopes)


def _separation(form: StandardForm, alpha: Floats, v: Norm) -> Lower:
    """The best multiple of α gives Σα/‖v‖, or (Σα)²/(2‖v‖²) under the squared penalty."""
    gain = rounded_sum(alpha)
    if not gain > 0 or v.at_most < 1e-140 * gain:  # the multiple would overflow
        return Lower(alpha, 0.0, 0.0)
    length = v.value or v.at_most
    value, bound = gain / length, gain / v.at_most
    if form.penalty.degree == 1:
        return Lower(alpha / length, value, bound * (1 - ARITHMETIC) - UNDERFLOW)
    return Lower(
        alpha * (value / length),
        value * value / 2,
        bound * bound / 2 * (1 - ARITHMETIC) - UNDERFLOW,
    )


def _penalised(form: StandardForm, alpha: Floats, v: Norm) -> Lower:
    """Σ α_j target_j, less ½ Σ κ_j α_j² and ½‖v‖², or else with v brought into the unit ball."""
    gains = alpha * form.target
    gain = rounded_sum(gains)
    least = gain - ARITHMETIC * float(np.abs(gains).sum()) - UNDERFLOW
    if form.penalty.degree == 1:
        excess = max(1.0, v.value)
        repairs = ("divided the dual point by ‖v‖",) if excess > 1 + WORTH_REPORTING else ()
        return Lower(
            alpha / excess, gain / excess, least / max(1.0, v.at_most) - UNDERFLOW, repairs
        )
    price = curvature_price(form, alpha)
    bound = least - (v.at_most * v.at_most / 2 + price) * (1 + ARITHMETIC)
    return Lower(alpha, gain - v.value * v.value / 2 - price, bound)


def _minimax(form: StandardForm, p: Floats, v: Norm) -> Lower:
    """Σ p_j (target_j − sign_j·b) − R‖v‖, where a free b drops out. Without a ball, it is −∞."""
    gain = rounded_sum(p * (form.target - form.sign * form.fixed_bias))
    cost = form.radius * v.at_most
    bound = gain - cost - ARITHMETIC * (largest_target(form) + abs(form.fixed_bias) + cost)
    return Lower(p, gain - form.radius * v.value, bound)


def largest_target(form: StandardForm) -> float:
    return float(np.abs(form.target[form.counts]).max(initial=1.0))


def _balanced(sign: Floats, alpha: Floats) -> Floats:
    positive, negative = rounded_sum(alpha[sign > 0]), rounded_sum(alpha[sign < 0])
    if not min(positive, negative) >= LIGHTEST_SIDE:
        return np.zeros(len(alpha))
    if positive == negative:
        return alpha
    heavier = sign > 0 if positive > negative else sign < 0
    # Divide first: the ratio of the two totals could underflow, and leave them unequal.
    scaled = alpha / max(positive, negative) * min(positive, negative)
    return np.where(heavier, np.minimum(scaled, alpha), alpha)


def _distribution(form: StandardForm, p: Floats) -> Floats:
    """Weight 1 in all, and with a free bias ½ for each sign. With no weight, spread it evenly."""
    sides = [form.sign > 0, form.sign < 0] if form.fit_bias else [form.counts]
    result = np.zeros(len(p))
    for side in sides:
        pieces = side & form.counts
        weights = p[pieces] if p[pieces].any() else np.ones(pieces.sum())
        result[pieces] = weights / rounded_sum(weights) / len(sides)
    return result
