"""Which optimality conditions a model fails, and what each failure costs.

Take the optimal multipliers α. Every optimal model meets the conditions with them, so this needs
no multipliers from the model. Its objective exceeds the optimum by exactly

    ½‖w − v(α)‖²  +  Σ_i [c_i loss(z_i) − α_i (1 − z_i) + α_i²/(4c_i)],

with the last term only for the squared hinge. No part is negative, and each is zero just when
its condition holds: stationarity for the first, complementary slackness for each row's.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from svmopt.auditing.tasks import Task
from svmopt.kernels import Linear
from svmopt.problems import SoftMargin
from svmopt.results import Solution
from svmopt.support.arrays import Floats, Indices, Mask

AT_A_BOUND = 1e-6  # a multiplier counts as at its bound when it is this near, relatively
NEGLIGIBLE = 1e-3  # of the excess: a smaller failure is not worth a line


@dataclass(frozen=True, eq=False)
class Failure:
    """A condition that fails on `rows`, worst first, and its `share` of the excess objective."""

    condition: str
    detail: str
    rows: Indices
    share: float


def failures(task: Task, best: Solution, scores: Floats, norm: float) -> tuple[Failure, ...]:
    """`scores` and `norm` are the model's ⟨w, Φ(x_i)⟩ and ‖w‖."""
    problem, alpha = task.problem, best.dual
    margins = problem.y * (scores + task.model.bias)
    if isinstance(problem.kernel, Linear):
        squared_distance = float(np.sum((task.model.w - best.model.w) ** 2))
    else:
        overlap = float((alpha * problem.y) @ scores)
        squared_distance = max(norm * norm - 2 * overlap + best.model.norm**2, 0.0)
    costs = row_costs(problem, alpha, margins)
    excess = squared_distance / 2 + float(costs.sum())
    if not 0 < excess < math.inf:
        return ()
    away = f"the sides are {math.sqrt(squared_distance):.3g} apart, and ‖w‖ is {norm:.3g}"
    found = [Failure("w = Σ α·y·Φ(x)", away, task.rows[:0], squared_distance / 2 / excess)]
    for condition, applies in _row_conditions(problem, alpha, margins).items():
        rows = np.flatnonzero(applies & (costs > NEGLIGIBLE * excess / len(costs)))
        rows = rows[np.argsort(-costs[rows], kind="stable")]
        if len(rows):
            worst = f"row {task.rows[rows[0]]} has a margin of {margins[rows[0]]:.6g}"
            share = float(costs[rows].sum()) / excess
            found.append(Failure(condition, worst, task.rows[rows], share))
    return tuple(sorted((f for f in found if f.share > NEGLIGIBLE), key=lambda f: -f.share))


def row_costs(problem: SoftMargin, alpha: Floats, margins: Floats) -> Floats:
    slack = np.maximum(1 - margins, 0.0)
    if problem.loss == "hinge":
        return problem.costs * slack - alpha * (1 - margins)
    price = alpha * _wanted_slack(problem, alpha) / 2
    return problem.costs * slack**2 - alpha * (1 - margins) + price


def nearest_optimal_bias(best: Solution, problem: SoftMargin, scores: Floats, bias: float) -> float:
    """Where no multiplier is strictly between its bounds, a whole interval of biases is optimal.

    `scores` are the optimum's. Row i has a margin of 1 at the bias y_i − score_i.
    """
    if not problem.fit_bias or problem.loss != "hinge":
        return best.model.bias
    kinks, positive = problem.y - scores, problem.y > 0
    below_cost, above_zero = _off_bounds(problem, best.dual)
    low = kinks[np.where(positive, below_cost, above_zero)].max(initial=-math.inf)
    high = kinks[np.where(positive, above_zero, below_cost)].min(initial=math.inf)
    return float(np.clip(bias, low, high)) if low < high else best.model.bias


def _row_conditions(problem: SoftMargin, alpha: Floats, margins: Floats) -> dict[str, Mask]:
    if problem.loss == "hinge":
        below_cost, above_zero = _off_bounds(problem, alpha)
        return {
            "margin ≥ 1 where α < C·weight": below_cost & (margins < 1),
            "margin ≤ 1 where α > 0": above_zero & (margins > 1),
        }
    support = alpha > AT_A_BOUND * alpha.max()
    return {
        "margin ≥ 1 where α = 0": ~support & (margins < 1),
        "margin = 1 − α/(2C·weight) where α > 0": support,
    }


def _off_bounds(problem: SoftMargin, alpha: Floats) -> tuple[Mask, Mask]:
    least = AT_A_BOUND * np.minimum(problem.costs, alpha.max())
    return alpha < (1 - AT_A_BOUND) * problem.costs, alpha > least


def _wanted_slack(problem: SoftMargin, alpha: Floats) -> Floats:
    return np.divide(alpha, 2 * problem.costs, out=np.zeros(len(alpha)), where=alpha > 0)
