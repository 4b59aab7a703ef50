"""The soft margin: equations (22)-(25) of Sheldon's *Notes on Support Vector Machines*.

The primal is subject to z_i ≥ 1 − s_i and s_i ≥ 0, and the dual to α ≥ 0.

                     minimise              maximise
    norm penalty     ‖w‖ + Σ c_i s_i       Σα                          with α ≤ c, ‖v‖ ≤ 1
    hinge            ½‖w‖² + Σ c_i s_i     Σα − ½‖v‖²                  with α ≤ c
    squared hinge    ½‖w‖² + Σ c_i s_i²    Σα − ½‖v‖² − Σ α_i²/(4c_i)

Here z_i = y_i(⟨w, Φ_i⟩ + b) and v = Σ α_i y_i Φ_i. A free bias adds Σ α_i y_i = 0 to the dual.
"""

import cvxpy as cp

from svmopt.formulations.formulation import Formulation, dual_of, primal_of
from svmopt.formulations.unknowns import Multipliers, Separator
from svmopt.problems import SoftMargin
from svmopt.terms import LOSS_NAMED, PENALTY_NAMED


@primal_of.register
def primal(problem: SoftMargin) -> Formulation:
    g = Separator(problem)
    slack = cp.Variable(len(problem.y), name="slack")
    penalty = PENALTY_NAMED[problem.penalty].expression(cp, g.w)
    loss = LOSS_NAMED[problem.loss].expression(cp, slack, problem.costs)
    constraints = {"margin": g.margins >= 1 - slack, "nonnegative": slack >= 0}
    return g.formulation(cp.Minimize(penalty.value + loss.value), constraints, slack)


@dual_of.register
def dual(problem: SoftMargin) -> Formulation:
    multipliers = Multipliers(problem, "alpha")
    alpha, v = multipliers.weights, multipliers.v
    constraints = {"nonnegative": alpha >= 0}
    if problem.fit_bias:
        constraints["balance"] = problem.y @ alpha == 0
    loss = LOSS_NAMED[problem.loss].conjugate(cp, alpha, problem.costs)
    penalty = PENALTY_NAMED[problem.penalty].conjugate(cp, v)
    objective = cp.Maximize(cp.sum(alpha) - loss.value - penalty.value)
    return multipliers.formulation(
        objective, {**constraints, **loss.constraints, **penalty.constraints}
    )
