"""Lower bounds, by weak duality: make a dual point feasible, then evaluate the dual objective."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from svmopt.certificate.evaluation import Norm
from svmopt.certificate.kernel_sums import ROUNDOFF
from svmopt.problems import HardMargin, Problem, SoftMargin, SparseProblem, fixed_bias
from svmopt.support.arrays import Floats

# Covers the dozen operations, and the pairwise sums, that combine measured values into a bound.
ARITHMETIC = 64 * ROUNDOFF

# A smaller change than this is made in silence: it is rounding, not a fault of the solver.
WORTH_REPORTING = 1e-9


@dataclass(frozen=True)
class Lower:
    """`value` is the objective of the feasible point `dual`, and `bound` allows for rounding."""

    dual: Floats
    value: float
    bound: float
    repairs: tuple[str, ...] = ()


def make_feasible(problem: Problem, dual: Floats) -> tuple[Floats, tuple[str, ...]]:
    """Meet every constraint of the dual that does not involve ‖v‖."""
    repairs = []

    def repaired(new: Floats, what: str) -> Floats:
        if np.abs(new - dual).max() > WORTH_REPORTING * dual.max():
            repairs.append(what)
        return new

    dual = repaired(np.clip(dual, 0.0, ceilings(problem)), "clipped the dual point to its bounds")
    if isinstance(problem, SparseProblem):
        dual = repaired(_distribution(problem, dual), "normalised the dual point")
    elif problem.fit_bias:
        dual = repaired(_balanced(problem.y, dual), "scaled down the dual point's heavier class")
    return dual, tuple(repairs)


def ceilings(problem: Problem) -> Floats:
    """The largest value that each row's multiplier may take."""
    if isinstance(problem, HardMargin):
        return np.full(len(problem.y), math.inf)
    if isinstance(problem, SparseProblem):
        return np.where(problem.active, math.inf, 0.0)
    return problem.costs if problem.loss == "hinge" else np.where(problem.costs > 0, math.inf, 0.0)


def lower_bound(problem: Problem, dual: Floats, v: Norm) -> Lower:
    """`dual` has been through `make_feasible`, and `v` is its ‖v‖."""
    if isinstance(problem, SparseProblem):
        return _sparse(problem, dual, v)
    lower = _hard(problem, dual, v) if isinstance(problem, HardMargin) else _soft(problem, dual, v)
    if not lower.bound > 0:  # α = 0 is always feasible
        return Lower(lower.dual, lower.value if lower.value > 0 else 0.0, 0.0, lower.repairs)
    return lower


def _hard(problem: HardMargin, alpha: Floats, v: Norm) -> Lower:
    """The best multiple of α gives Σα/‖v‖, or (Σα)²/(2‖v‖²) under the squared penalty."""
    total = math.fsum(alpha)
    if total == 0 or v.at_most < 1e-140 * total:  # the multiple would overflow
        return Lower(alpha, 0.0, 0.0)
    length = v.value or v.at_most
    value, bound = total / length, total / v.at_most
    if problem.penalty == "norm":
        return Lower(alpha / length, value, bound * (1 - ARITHMETIC))
    return Lower(alpha * (value / length), value * value / 2, bound * bound / 2 * (1 - ARITHMETIC))


def _soft(problem: SoftMargin, alpha: Floats, v: Norm) -> Lower:
    total = math.fsum(alpha)
    if problem.penalty == "norm":
        excess = max(1.0, v.value)
        repairs = ("divided the dual point by ‖v‖",) if excess > 1 + WORTH_REPORTING else ()
        bound = total / max(1.0, v.at_most) * (1 - ARITHMETIC)
        return Lower(alpha / excess, total / excess, bound, repairs)
    price = 0.0
    if problem.loss == "squared_hinge":
        support = alpha > 0
        price = float(np.sum(alpha[support] * (alpha[support] / (4 * problem.costs[support]))))
    bound = total * (1 - ARITHMETIC) - (v.at_most * v.at_most / 2 + price) * (1 + ARITHMETIC)
    return Lower(alpha, total - v.value * v.value / 2 - price, bound)


def _sparse(problem: SparseProblem, p: Floats, v: Norm) -> Lower:
    """Σ p_i (h_i − y_i b) − R‖v‖, where b drops out of D.1. Without a ball, it is −∞."""
    bias = fixed_bias(problem)
    gain = math.fsum(p * (problem.targets - problem.y * bias))
    cost = problem.radius * v.at_most
    bound = gain - cost - ARITHMETIC * (1 + abs(bias) + cost)
    return Lower(p, gain - problem.radius * v.value, bound)


def _balanced(y: Floats, alpha: Floats) -> Floats:
    positive, negative = math.fsum(alpha[y > 0]), math.fsum(alpha[y < 0])
    if positive == negative:
        return alpha
    heavier = y > 0 if positive > negative else y < 0
    # Divide first: the ratio of the two totals could underflow, and leave them unequal.
    return np.where(heavier, alpha / max(positive, negative) * min(positive, negative), alpha)


def _distribution(problem: SparseProblem, p: Floats) -> Floats:
    """Weight 1 on A, or for D.1 weight ½ on each class of A. With no weight, spread it evenly."""
    sides = [problem.y > 0, problem.y < 0] if problem.fit_bias else [problem.active]
    result = np.zeros(len(p))
    for side in sides:
        rows = side & problem.active
        weights = p[rows] if p[rows].any() else np.ones(rows.sum())
        result[rows] = weights / math.fsum(weights) / len(sides)
    return result
