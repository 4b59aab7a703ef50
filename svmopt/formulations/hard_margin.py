"""The hard margin: equations (19)-(21) of Sheldon's *Notes on Support Vector Machines*.

              penalty="norm"             penalty="squared"
    primal    minimise ‖w‖               minimise ½‖w‖²
              subject to z_i ≥ 1         subject to z_i ≥ 1

    dual      maximise Σα                maximise Σα − ½‖v‖²
              subject to α ≥ 0, ‖v‖ ≤ 1  subject to α ≥ 0

Here z_i = y_i(⟨w, Φ_i⟩ + b) and v = Σ α_i y_i Φ_i. A free bias adds Σ α_i y_i = 0 to the dual.
"""

import cvxpy as cp

from svmopt.formulations.formulation import Formulation, dual_of, primal_of
from svmopt.formulations.unknowns import Multipliers, Separator
from svmopt.problems import HardMargin
from svmopt.terms import as_term


@primal_of.register
def primal(problem: HardMargin) -> Formulation:
    g = Separator(problem)
    penalty = as_term(problem.penalty).expression(cp, g.w)
    return g.formulation(cp.Minimize(penalty.value), {"margin": g.margins >= 1})


@dual_of.register
def dual(problem: HardMargin) -> Formulation:
    multipliers = Multipliers(problem, "alpha")
    alpha, v = multipliers.weights, multipliers.v
    penalty = as_term(problem.penalty).conjugate(cp, v)
    objective = cp.Maximize(cp.sum(alpha) + multipliers.limits - penalty.value)
    constraints = {"nonnegative": alpha >= 0} | multipliers.balance | penalty.constraints
    return multipliers.formulation(objective, constraints)
