"""The soft margin: equations (22)-(25) of Sheldon's *Notes on Support Vector Machines*.

The primal is subject to z_i ≥ 1 − s_i and s_i ≥ 0, and the dual to α ≥ 0.

                     minimise              maximise
    norm penalty     ‖w‖ + Σ c_i s_i       Σα                          with α ≤ c, ‖v‖ ≤ 1
    hinge            ½‖w‖² + Σ c_i s_i     Σα − ½‖v‖²                  with α ≤ c
    squared hinge    ½‖w‖² + Σ c_i s_i²    Σα − ½‖v‖² − Σ α_i²/(4c_i)

Here z_i = y_i(⟨w, Φ_i⟩ + b) and v = Σ α_i y_i Φ_i. A free bias adds Σ α_i y_i = 0 to the dual.
"""

import cvxpy as cp

from svmopt.formulations.formulation import Formulation
from svmopt.formulations.unknowns import Multipliers, Separator
from svmopt.problems import SoftMargin


def primal(problem: SoftMargin) -> Formulation:
    g = Separator(problem)
    slack = cp.Variable(len(problem.y), name="slack")
    penalty = cp.norm(g.w) if problem.penalty == "norm" else cp.sum_squares(g.w) / 2
    loss = slack if problem.loss == "hinge" else cp.square(slack)
    constraints = {"margin": g.margins >= 1 - slack, "nonnegative": slack >= 0}
    return g.formulation(cp.Minimize(penalty + problem.costs @ loss), constraints, slack)


def dual(problem: SoftMargin) -> Formulation:
    multipliers = Multipliers(problem, "alpha")
    alpha, v, c = multipliers.weights, multipliers.v, problem.costs
    objective, constraints = cp.sum(alpha), {"nonnegative": alpha >= 0}
    if problem.fit_bias:
        constraints["balance"] = problem.y @ alpha == 0
    if problem.loss == "hinge":
        constraints["box"] = alpha <= c
    else:
        objective -= (1 / (4 * c[c > 0])) @ cp.square(alpha[c > 0])
    if problem.penalty == "norm":
        constraints["ball"] = cp.norm(v) <= 1
    else:
        objective -= cp.sum_squares(v) / 2
    return multipliers.formulation(cp.Maximize(objective), constraints)
