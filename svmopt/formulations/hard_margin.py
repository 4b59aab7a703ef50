"""The hard margin: equations (19)-(21) of Sheldon's *Notes on Support Vector Machines*.

              penalty="norm"             penalty="squared"
    primal    minimise ‖w‖               minimise ½‖w‖²
              subject to z_i ≥ 1         subject to z_i ≥ 1

    dual      maximise Σα                maximise Σα − ½‖v‖²
              subject to α ≥ 0, ‖v‖ ≤ 1  subject to α ≥ 0

Here z_i = y_i(⟨w, Φ_i⟩ + b) and v = Σ α_i y_i Φ_i. A free bias adds Σ α_i y_i = 0 to the dual.
"""

import cvxpy as cp

from svmopt.formulations.formulation import Formulation
from svmopt.formulations.unknowns import Multipliers, Separator
from svmopt.problems import HardMargin


def primal(problem: HardMargin) -> Formulation:
    g = Separator(problem)
    penalty = cp.norm(g.w) if problem.penalty == "norm" else cp.sum_squares(g.w) / 2
    return g.formulation(cp.Minimize(penalty), {"margin": g.margins >= 1})


def dual(problem: HardMargin) -> Formulation:
    multipliers = Multipliers(problem, "alpha")
    alpha, v = multipliers.weights, multipliers.v
    constraints = {"nonnegative": alpha >= 0}
    if problem.fit_bias:
        constraints["balance"] = problem.y @ alpha == 0
    if problem.penalty == "norm":
        objective = cp.sum(alpha)
        constraints["ball"] = cp.norm(v) <= 1
    else:
        objective = cp.sum(alpha) - cp.sum_squares(v) / 2
    return multipliers.formulation(cp.Maximize(objective), constraints)
